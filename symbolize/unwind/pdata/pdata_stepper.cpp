#include "symbolize/unwind/pdata/pdata_stepper.h"

#include <algorithm>

#include "core/base/error.h"
#include "symbolize/unwind/inferred/caller_inference.h"
#include "symbolize/unwind/pdata/code_patterns.h"
#include "symbolize/unwind/pdata/pdata_rule.h"
#include "symbolize/unwind/pdata/pe_code.h"
#include "symbolize/unwind/pe_entries.h"
#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

bool is_at_stack_base(const Walk& walk) {
  constexpr std::uint64_t largest_fiber_header = 512;
  const ThreadSnapshot& thread = walk.thread();
  return thread.copy_end == CopyEnd::StackBase && walk.registers().sp % walk.arch().stack_alignment == 0 &&
         thread.stack_pointer() + thread.stack.size() - walk.registers().sp <= largest_fiber_header;
}

// Whether code at the address expects nothing on the stack but a return address. The parts of a split function do
// not: MSVC chains their entries, and GCC gives a .cold part a prolog that is done at its first byte.
bool is_function_start(const FunctionTable& table, std::uint64_t address) {
  const FunctionEntry* entry = table.find(address);
  if (!entry) return true;
  if (entry->begin != address) return false;
  const UnwindChain chain = table.chain_of(*entry);
  const auto is_done_at_once = [](const PrologStep& step) { return step.done_at == 0; };
  return chain.links.size() == 1 && std::ranges::none_of(chain.links.front().steps, is_done_at_once);
}

bool is_in_listed_epilog(const UnwindInfo& info, std::uint64_t distance_from_end) {
  return std::ranges::any_of(info.epilogs,
                             [&](std::uint32_t begin) { return begin - distance_from_end < info.epilog_size; });
}

class PdataStepper final : public FrameStepper {
 public:
  PdataStepper(FunctionTable table, PeCode code, std::vector<std::uint64_t> exports, bool starts_threads,
               bool is_assembly)
      : table_(std::move(table)),
        code_(std::move(code)),
        inference_([this](std::uint64_t address, std::size_t size) { return code_.at(address, size).value_or(""); },
                   [exports = std::move(exports)] { return exports; }),
        starts_threads_(starts_threads),
        is_assembly_(is_assembly) {}
  PdataStepper(const PdataStepper&) = delete;

  Step step(Walk& walk, UnwoundFrame& frame) override {
    const Site& site = site_at(frame.address, frame.is_return_address);
    frame.function_start = site.function_start;
    if (is_assembly_) frame.named = walk.name_precompiled();
    if (site.needs_analysis && inference_.step(walk, frame)) return Step::ToCaller;
    if (!site.rule) return Step::Failed;
    const auto restore = [&](KnownRegisters& registers) { return site.rule->apply(registers, walk.stack()); };
    if (!walk.move_by(restore, !site.rule->is_machine_frame())) return Step::Failed;

    const FrameRegisters& caller = walk.registers();
    // Code with no entry was only taken for a leaf: it may be hand-written, and have moved rsp.
    if (!frame.function_start && walk.judge_return_address(caller.ip) != ReturnEvidence::FollowsCall)
      return Step::Failed;
    if (caller.ip != 0) return Step::ToCaller;
    return (starts_threads_ || is_at_stack_base(walk)) && caller.sp > frame.stack_pointer ? Step::Root : Step::Failed;
  }

  bool can_be_reopened() const override { return true; }

  ReturnEvidence judge_return_address(std::uint64_t address) override { return code_.judge_return_address(address); }

  bool follows_own_call(std::uint64_t address) override {
    const std::optional<std::uint64_t> target = code_.call_target_before(address);
    return target && table_.find(*target) != nullptr;
  }

 private:
  struct Site {
    std::optional<PdataRule> rule;                // none if the caller cannot be found from here
    std::optional<std::uint64_t> function_start;  // none for code with no entry
    bool needs_analysis = false;                  // the rule is then only the last resort
  };

  // An address has another rule as a return address, since its function is then the one before it and is in no epilog.
  const Site& site_at(std::uint64_t address, bool is_return_address) {
    FlatMap<std::uint64_t, Site>& sites = is_return_address ? return_sites_ : stopped_sites_;
    const auto known = sites.find(address);
    if (known != sites.end()) return known->second;
    return sites[address] = find_site(address, is_return_address);
  }

  Site find_site(std::uint64_t address, bool is_return_address) {
    const FunctionEntry* entry = table_.find(address - (is_return_address ? 1 : 0));
    // Only a leaf may lack an entry, or have one with no prolog. Hand-written code often breaks that rule.
    const auto has_frame = [&] { return is_return_address || !inference_.is_leaf_at(address); };
    if (!entry)
      return {.rule = is_return_address ? std::nullopt : leaf_rule_at(address), .needs_analysis = has_frame()};
    Site site;
    try {
      const UnwindChain chain = table_.chain_of(*entry);
      site.function_start = chain.function_start;
      site.needs_analysis = chain.links.size() == 1 && chain.links.front().steps.empty() && has_frame();
      site.rule = is_return_address ? PdataRule::undoing_prologs(chain, address - entry->begin)
                                    : rule_when_stopped_at(address, *entry, chain);
    } catch (const Error&) {
      site.rule.reset();  // a record is damaged
    }
    return site;
  }

  std::optional<PdataRule> leaf_rule_at(std::uint64_t address) {
    const std::optional<std::string> code_before = code_.before(address, longest_pattern);
    const std::optional<std::string> code = code_.at(address, longest_pattern);
    if (!code_before || !code || code->empty()) return std::nullopt;
    return PdataRule::popping(pushed_by_stack_probe(*code_before, *code));
  }

  // The records describe only prologs. A thread can also be stopped in an epilog that has freed its frame, and only the
  // code shows that.
  std::optional<PdataRule> rule_when_stopped_at(std::uint64_t address, const FunctionEntry& entry,
                                                const UnwindChain& chain) {
    const std::optional<std::string> code = code_.at(address, longest_pattern);
    if (!code) return std::nullopt;
    const std::optional<EpilogTail> tail = match_epilog_tail(*code, address);
    const bool is_in_epilog =
        tail &&
        (tail->exit == EpilogTail::Exit::Leaves || is_in_listed_epilog(chain.links.front(), entry.end - address) ||
         (tail->exit == EpilogTail::Exit::DirectJump && is_function_start(table_, tail->target)));
    return is_in_epilog ? PdataRule::popping(tail->pops) : PdataRule::undoing_prologs(chain, address - entry.begin);
  }

  FunctionTable table_;
  PeCode code_;
  CallerInference inference_;
  bool starts_threads_;
  bool is_assembly_;
  FlatMap<std::uint64_t, Site> return_sites_;
  FlatMap<std::uint64_t, Site> stopped_sites_;
};

std::optional<OpenedModule> open_pe_module(ModuleSource& source) {
  try {
    const std::string& path = source.readable_path();
    const FileVersion version = FileVersion::of(path);
    const PeImage image(path);
    if (image.arch().is_32_bit()) return std::nullopt;
    Module description = image.describe();
    description.path = source.path();
    auto stepper =
        std::make_unique<PdataStepper>(FunctionTable(image), PeCode(image, path, version), export_addresses(image),
                                       starts_threads(description), image.is_dotnet_assembly());
    return OpenedModule{std::move(description), std::move(stepper)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

ModuleOpener pdata_opener() { return open_pe_module; }

}  // namespace prof
