#include "core/record/mixed_stacks.h"

#include <fmt/core.h>

#include <ranges>

namespace prof {

MixedStacks::MixedStacks(Interner& interner, RuntimeNames& names)
    : interner_(interner),
      names_(names),
      python_{std::string(python_module_path), {.status = SymbolStatus::Full, .source = "the interpreter"}} {}

std::optional<StackId> MixedStacks::add(std::span<const StackJoiner::Link> native, bool is_whole,
                                        const InterpreterStack& python, const Frame& gap) {
  // The end of the outermost frame is not known, but a thread's first frame is never the evaluator's.
  const auto is_beyond = [&](const InterpreterRun& run) { return run.anchor >= native.front().stack_pointer; };
  const bool fits = !python.runs.empty() && python.runs.front().anchor >= native.back().stack_pointer &&
                    !(is_whole && is_beyond(python.runs.back()));
  if (!fits) {
    if (python.is_half_built || !python.runs.empty()) ++half_built_;
    return std::nullopt;
  }
  ++mixed_;

  StackId stack = is_whole ? whole_root : truncated_root;
  const auto push = [&](const Frame& frame) { stack = interner_.intern(Stack{stack, interner_.intern(frame)}); };
  auto run = python.runs.rbegin();
  const auto push_runs_above = [&](std::uint64_t address) {
    for (; run != python.runs.rend() && run->anchor >= address; ++run) {
      for (const RuntimeFrame& frame : std::views::reverse(run->frames)) push(names_.frame_of(python_, frame));
    }
  };
  if (is_beyond(*run)) {
    push_runs_above(native.front().stack_pointer);
    push(gap);
  }
  for (const StackJoiner::Link& link : native) {
    push(link.frame);
    push_runs_above(link.stack_pointer);
  }
  return stack;
}

std::optional<Noted> MixedStacks::half_built_note() const {
  if (half_built_ == 0) return std::nullopt;
  const std::uint64_t all = half_built_ + mixed_;
  constexpr std::uint64_t one_in = 50;  // as for cut stacks
  return Noted{fmt::format("{} of the {} samples in Python caught a frame half-built, and have only native frames",
                           half_built_, all),
               half_built_ * one_in > all ? Noted::Kind::Caveat : Noted::Kind::Remark};
}

}  // namespace prof
