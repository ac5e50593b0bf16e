#include "symbolize/unwind/inferred/caller_inference.h"

#include "symbolize/unwind/walk.h"

namespace prof {
namespace {

constexpr std::size_t most_sites = 50'000;

// The caller's stack pointer, if the rule leads to a caller that can be believed.
std::optional<std::uint64_t> checked_result(const std::optional<InferredRule>& rule, const Walk& walk) {
  Walk trial = walk;
  if (!rule || !rule->step(trial)) return std::nullopt;
  const FrameRegisters& caller = trial.registers();
  // Only a leaf may be called on a stack that is not aligned. A path that ran on past a call that never returns, into
  // the next function, is off by that function's return address, which this catches.
  const bool makes_calls = rule->passes_call || walk.registers().is_return_address;
  if (caller.sp <= walk.registers().sp || (makes_calls && caller.sp % walk.arch().stack_alignment != 0) ||
      walk.judge_return_address(caller.ip) != ReturnEvidence::FollowsCall)
    return std::nullopt;
  return caller.sp;
}

}  // namespace

bool CallerInference::is_leaf_at(std::uint64_t address) {
  const std::optional<InferredRule> rule = tracer_.rule_by_return(address);
  return rule && rule->return_slot == SymbolicValue{Register::Rsp};
}

const CallerInference::Site& CallerInference::site_of(const UnwoundFrame& frame) {
  if (sites_.size() == most_sites) sites_.clear();
  const auto [entry, is_new] = sites_.try_emplace({frame.address, frame.is_return_address});
  Site& site = entry->second;
  if (!is_new) return site;
  site.by_return = tracer_.rule_by_return(frame.address, frame.is_return_address);
  for (const std::uint64_t start : starts_.up_to(frame.lookup_address())) {
    site.start = start;
    site.from_start = tracer_.rule_from_start(start, frame.address, frame.is_return_address);
    if (site.from_start) break;
  }
  return site;
}

bool CallerInference::step(Walk& walk, UnwoundFrame& frame) {
  const Site& site = site_of(frame);
  const std::optional<std::uint64_t> by_return = checked_result(site.by_return, walk);
  const std::optional<std::uint64_t> from_start = checked_result(site.from_start, walk);
  if (by_return && from_start ? by_return != from_start : !by_return && !from_start) return false;
  // A return address after a call that never returns has no code of its own function ahead of it.
  const bool goes_by_start = from_start && (!by_return || frame.is_return_address);
  (goes_by_start ? site.from_start : site.by_return)->step(walk);
  if (from_start && !frame.function_start) frame.function_start = site.start;
  frame.has_inferred_caller = true;
  return true;
}

}  // namespace prof
