#include "symbolize/unwind/pe32/pe32_stepper.h"

#include "symbolize/image/llvm_file.h"
#include "symbolize/locate/module_names.h"
#include "symbolize/unwind/pdata/pe_code.h"
#include "symbolize/unwind/pe32/eh_frame_table.h"
#include "symbolize/unwind/pe32/frame_data.h"
#include "symbolize/unwind/pe32/frame_guesses.h"
#include "symbolize/unwind/pe_entries.h"
#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

constexpr std::size_t most_sites = 50'000;

// Where a rule has the return address, unless that is below the frame or beyond the copy.
std::optional<std::uint64_t> slot_by(const InferredRule& rule, const Walk& walk) {
  Walk trial = walk;
  if (!rule.step(trial) || trial.registers().sp <= walk.registers().sp) return std::nullopt;
  return trial.registers().sp - x86_32.word_size;
}

class Pe32Stepper final : public FrameStepper {
 public:
  Pe32Stepper(const PeImage& image, PeCode code, FrameData frame_data, bool starts_threads)
      : eh_frame_(image),
        frame_data_(std::move(frame_data)),
        code_(std::move(code)),
        tracer_(code_reader(), {x86_32, image.dwarf_base()}),
        starts_(
            code_reader(), [exports = export_addresses(image)] { return exports; }, x86_32),
        starts_threads_(starts_threads) {}
  Pe32Stepper(const Pe32Stepper&) = delete;

  Step step(Walk& walk, UnwoundFrame& frame) override {
    Site& site = site_of(frame);
    if (site.listed) frame.function_start = site.listed->function_start;
    if (const std::optional<Step> step = step_by_table(walk, site)) return *step;
    if (site.guesses.empty())
      site.guesses = guess_frame(frame.address, frame.is_return_address, site.is_exact ? std::nullopt : site.listed,
                                 tracer_, starts_);
    if (!frame.function_start) frame.function_start = site.guesses.front().function_start;
    for (const FrameGuess& guess : site.guesses) {
      if (const std::optional<Step> step = try_guess(guess, walk, frame, site)) return *step;
    }
    return Step::Failed;
  }

  bool can_be_reopened() const override { return true; }

  ReturnEvidence judge_return_address(std::uint64_t address) override { return code_.judge_return_address(address); }

  bool follows_own_call(std::uint64_t address) override {
    const std::optional<std::uint64_t> callee = callee_before(address);
    return callee && !tracer_.reach_from(*callee).is_open;
  }

 private:
  struct Site {
    std::optional<ListedFrame> listed;
    bool is_exact = false;            // it is from .eh_frame, and not from frame data
    std::vector<FrameGuess> guesses;  // once they have been needed
  };

  ReadCode code_reader() {
    return [this](std::uint64_t address, std::size_t size) { return code_.at(address, size).value_or(""); };
  }

  Site& site_of(const UnwoundFrame& frame) {
    if (sites_.size() == most_sites) sites_.clear();
    std::unique_ptr<Site>& site = sites_[frame.address * 2 + (frame.is_return_address ? 1 : 0)];
    if (site) return *site;
    site = std::make_unique<Site>(Site{frame_data_.at(frame.lookup_address())});
    if (!site->listed) {
      site->listed = eh_frame_.at(frame.lookup_address());
      site->is_exact = site->listed.has_value();
    }
    return *site;
  }

  // Of a direct call within the module.
  std::optional<std::uint64_t> callee_before(std::uint64_t address) {
    const std::optional<std::uint64_t> target = code_.call_target_before(address);
    return target && !code_.at(*target, 1).value_or("").empty() ? target : std::nullopt;
  }

  // Windows starts a thread at a random place in its stack's last page.
  bool is_at_stack_base(const Walk& walk, std::uint64_t slot) const {
    constexpr std::uint64_t largest_thread_header = 4096;
    constexpr std::uint64_t largest_fiber_header = 64;
    const ThreadSnapshot& thread = walk.thread();
    return thread.copy_end == CopyEnd::StackBase &&
           thread.stack_pointer() + thread.stack.size() - slot <=
               (starts_threads_ ? largest_thread_header : largest_fiber_header);
  }

  // Hand-written code can have a table that is wrong.
  std::optional<Step> step_by_table(Walk& walk, const Site& site) const {
    const std::optional<std::uint64_t> slot =
        site.is_exact && site.listed->rule ? slot_by(*site.listed->rule, walk) : std::nullopt;
    if (!slot) return std::nullopt;
    // Wine's first return address is not always zero.
    if (walk.judge_return_address(walk.stack().read(*slot).value_or(0)) == ReturnEvidence::None)
      return is_at_stack_base(walk, *slot) ? std::optional(Step::Root) : std::nullopt;
    site.listed->rule->step(walk);
    return Step::ToCaller;
  }

  std::optional<Step> try_guess(const FrameGuess& guess, Walk& walk, UnwoundFrame& frame, const Site& site) {
    const std::optional<std::uint64_t> slot = slot_by(guess.rule, walk);
    if (!slot) return std::nullopt;
    if (guess.search_size == 0 && walk.stack().read(*slot) == 0 && is_at_stack_base(walk, *slot)) return Step::Root;
    // The code that an exception leads to is not reached from its function's start.
    const std::uint64_t own = site.listed ? site.listed->function_start : frame.lookup_address();
    for (std::int32_t correction = 0; correction <= guess.search_size; correction += x86_32.word_size) {
      const std::optional<std::uint64_t> word = walk.stack().read(*slot + correction);
      if (!word) break;
      if (!may_have_called(walk, *word, own, guess.is_inferred)) continue;
      guess.rule.step(walk, correction);
      frame.has_inferred_caller = guess.is_inferred;
      return Step::ToCaller;
    }
    return std::nullopt;
  }

  // A stack is full of the return addresses of calls that have ended. One that follows a direct call is ruled out if
  // that could not have led to the code in hand.
  bool may_have_called(const Walk& walk, std::uint64_t return_address, std::uint64_t own_code, bool is_in_doubt) {
    const std::optional<Walk::Region> region = walk.region_at(return_address - 1);
    if (!region) return false;
    const std::uint64_t address = return_address - region->load_bias;
    const ReturnEvidence evidence = region->stepper->judge_return_address(address);
    if (evidence < (is_in_doubt ? ReturnEvidence::FollowsCall : ReturnEvidence::IsCode)) return false;
    if (region->stepper != this) return !is_in_doubt || !region->stepper->follows_own_call(address);
    const std::optional<std::uint64_t> callee = callee_before(address);
    return !callee || callee == own_code || tracer_.reach_from(*callee).may_include(own_code);
  }

  EhFrameTable eh_frame_;
  FrameData frame_data_;
  PeCode code_;
  FrameTracer tracer_;
  LikelyStarts starts_;
  bool starts_threads_;
  FlatMap<std::uint64_t, std::unique_ptr<Site>> sites_;  // by twice the address, plus one for a return address
};

// The file is mapped only while its few streams are copied.
FrameData find_frame_data(const SymbolRequest& request) {
  FrameData found;
  try_pdb_paths(request,
                [&](const std::string& path) { found = {map_file(path)->getBuffer(), request.module.pe().pdb}; });
  return found;
}

}  // namespace

ModuleOpener pe32_opener(std::vector<std::string> symbol_paths) {
  return [symbol_paths = std::move(symbol_paths)](ModuleSource& source) -> std::optional<OpenedModule> {
    try {
      const std::string& path = source.readable_path();
      const FileVersion version = FileVersion::of(path);
      const PeImage image(path);
      if (!image.arch().is_32_bit()) return std::nullopt;
      Module description = image.describe();
      description.path = source.path();
      FrameData frame_data =
          find_frame_data({.module = description, .held = source.held_files(), .symbol_paths = symbol_paths});
      auto stepper = std::make_unique<Pe32Stepper>(image, PeCode(image, path, version), std::move(frame_data),
                                                   starts_threads(description));
      return OpenedModule{std::move(description), std::move(stepper)};
    } catch (const Error&) {
      return std::nullopt;
    }
  };
}

}  // namespace prof
