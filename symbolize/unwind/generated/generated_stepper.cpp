#include "symbolize/unwind/generated/generated_stepper.h"

#include <map>
#include <tuple>

#include "symbolize/code/encoding.h"
#include "symbolize/runtime/jit_runtimes.h"
#include "symbolize/unwind/generated/infer_caller.h"
#include "symbolize/unwind/generated/live_functions.h"

namespace prof {
namespace {

constexpr std::uint64_t page_size = 4096;
constexpr std::size_t most_pages = 1 << 16;
// Hooks, such as those of security software, are in a few samples, which are not worth a note.
constexpr std::size_t unnamed_frames_before_note = 20;

class GeneratedStepper final : public FrameStepper {
 public:
  GeneratedStepper(GeneratedCode& process, std::vector<std::string> symbol_paths, const TimeSource& time)
      : process_(process), time_(time), functions_(process, std::move(symbol_paths), time) {}

  Step step(Walk& walk, UnwoundFrame& frame) override {
    const Site* site = site_of(walk);
    frame.named = site && site->named ? site->named : &unnamed_;
    if (frame.named == &unnamed_) note_unnamed(walk);
    if (site && site->rule) {
      const auto restore = [&](KnownRegisters& registers) { return site->rule->apply(registers, walk.stack()); };
      return walk.move_by(restore, true) ? Step::ToCaller : Step::Failed;
    }
    // A method's name has no room to say that its caller is a guess.
    if (frame.named != &unnamed_ || !infer_caller(walk)) return Step::Failed;
    frame.named = &inferred_;
    return Step::ToCaller;
  }

  const NamedFrame* name_precompiled(const Walk& walk) override {
    const Site* site = site_of(walk);
    return site ? site->named : nullptr;
  }

  bool has_code_at(std::uint64_t address) override {
    constexpr std::uint64_t lowest = 0x10000;
    constexpr std::uint64_t highest = 0x7fff'ffff'ffff;
    if (address < lowest || address > highest) return false;
    if (functions_.known_at(address)) return true;
    if (pages_.size() == most_pages) pages_.clear();
    Page& page = pages_[address / page_size];
    // A scan asks about many words that point to data, and the answer for those seldom changes.
    constexpr std::chrono::milliseconds lifetime_of_no{100};
    if (!page.is_code && time_.now() >= page.checked + lifetime_of_no)
      page = {process_.is_generated(address), time_.now()};
    return page.is_code;
  }

  ReturnEvidence judge_return_address(std::uint64_t address) override {
    std::string& code = code_before_[address];
    if (const auto* function = functions_.known_at(address - 1); function && function->code) {
      code = function->code->code_before(address);
    } else if (!ends_with_call(code)) {
      code.resize(longest_call);
      if (!process_.read(address - longest_call, code)) code.clear();
    }
    if (code.empty()) return ReturnEvidence::IsCode;
    return ends_with_call(code) ? ReturnEvidence::FollowsCall : ReturnEvidence::None;
  }

  void close() override { functions_.dotnet().close(); }

 private:
  struct Site {
    std::uint64_t function = 0;  // its serial
    std::optional<PdataRule> rule;
    const NamedFrame* named = nullptr;
  };
  struct Page {
    bool is_code = false;
    TimePoint checked;
  };

  const Site* site_of(const Walk& walk) {
    // 32-bit code has no unwind records, and a 64-bit prof cannot load the library that reads a 32-bit .NET.
    if (walk.arch().is_32_bit()) return nullptr;
    const FrameRegisters& own = walk.registers();
    const LiveFunctions::Function* function = functions_.find(walk, own.lookup_address());
    if (!function) return nullptr;
    Site& site = (own.is_return_address ? return_sites_ : stopped_sites_)[own.ip];
    if (site.function == function->serial) return &site;
    site = {function->serial};
    if (function->code) site.rule = function->code->rule_at(own.ip, own.is_return_address);
    if (function->method) site.named = intern(functions_.dotnet().frame_in(*function->method, own.lookup_address()));
    return &site;
  }

  const NamedFrame* intern(const NamedFrame& named) {
    const auto key = std::tuple(named.module, named.frame.function, named.frame.line);
    return &names_.try_emplace(key, named).first->second;
  }

  void note_unnamed(const Walk& walk) {
    if (unnamed_frames_++ == 0)
      module_.verdict.advice = functions_.dotnet().has_runtime() ? functions_.dotnet().account_of_stubs()
                                                                 : jit_advice(walk.space(), walk.arch());
    if (unnamed_frames_ == unnamed_frames_before_note && !functions_.dotnet().has_runtime())
      walk.add_caveat(jit_advice(walk.space(), walk.arch()));
  }

  GeneratedCode& process_;
  const TimeSource& time_;
  LiveFunctions functions_;
  FlatMap<std::uint64_t, Site> return_sites_;
  FlatMap<std::uint64_t, Site> stopped_sites_;
  FlatMap<std::uint64_t, Page> pages_;
  FlatMap<std::uint64_t, std::string> code_before_;
  std::map<std::tuple<const RuntimeModule*, std::string, std::uint32_t>, NamedFrame> names_;
  RuntimeModule module_{std::string(jit_module_path)};
  const NamedFrame unnamed_{&module_, {module_.path}};
  const NamedFrame inferred_{&module_, {module_.path + " [caller inferred]"}};
  std::size_t unnamed_frames_ = 0;
};

}  // namespace

ModuleOpener generated_code_opener(std::vector<std::string> symbol_paths, const TimeSource& time) {
  return [symbol_paths = std::move(symbol_paths), &time](ModuleSource& source) -> std::optional<OpenedModule> {
    auto* code = dynamic_cast<GeneratedCode*>(&source);
    if (!code) return std::nullopt;
    return OpenedModule{{RuntimeOrigin{}, code->path()}, std::make_unique<GeneratedStepper>(*code, symbol_paths, time)};
  };
}

}  // namespace prof
