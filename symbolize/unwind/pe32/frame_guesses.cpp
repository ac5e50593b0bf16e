#include "symbolize/unwind/pe32/frame_guesses.h"

namespace prof {
namespace {

constexpr std::int32_t most_argument_bytes = 512;  // pushed for one call, or popped by those on the way to a return
constexpr std::int32_t largest_searched_frame = 8192;

bool is_exact(const std::optional<InferredRule>& rule) { return rule && !rule->return_slot.is_approximate; }

// How far above esp a rule that is approximate has its slot.
std::optional<std::int32_t> bound_of(const std::optional<InferredRule>& rule) {
  if (!rule || is_exact(rule) || rule->return_slot.loads > 0) return std::nullopt;
  return static_cast<std::int32_t>(rule->return_slot.offsets[0]);
}

// The rule with its slot, and all else that is approximate, that far above esp.
InferredRule moved_to(InferredRule rule, std::int32_t height) {
  const std::uint32_t distance = height - rule.return_slot.offsets[0];
  rule.return_slot.offsets[0] += distance;
  for (std::optional<SymbolicValue>& value : rule.caller_registers) {
    if (value && value->is_approximate) value->offsets[0] += distance;
  }
  return rule;
}

InferredRule by_frame_pointer() {
  const SymbolicValue frame{Register::Rbp};
  InferredRule rule{.return_slot = frame.plus(x86_32.word_size), .word_size = x86_32.word_size};
  rule.caller_registers[static_cast<std::size_t>(Register::Rbp)] = frame.loaded();
  return rule;
}

InferredRule from_top_of_stack() {
  InferredRule rule = rule_without_saves();
  rule.return_slot = {.base = Register::Rsp, .is_approximate = true};
  return rule;
}

}  // namespace

std::vector<FrameGuess> guess_frame(std::uint64_t address, bool is_return_address,
                                    const std::optional<ListedFrame>& frame_data, FrameTracer& tracer,
                                    LikelyStarts& starts) {
  const std::optional<InferredRule> listed = frame_data ? frame_data->rule : std::nullopt;
  const std::optional<InferredRule> by_return = tracer.rule_by_return(address, is_return_address);
  std::optional<InferredRule> from_start;
  std::optional<std::uint64_t> start;
  for (const std::uint64_t candidate :
       frame_data ? std::vector{frame_data->function_start} : starts.up_to(address - (is_return_address ? 1 : 0))) {
    if (!tracer.reach_from(candidate).may_include(address - (is_return_address ? 1 : 0))) continue;
    from_start = tracer.rule_from_start(candidate, address, is_return_address);
    // An open reach proves nothing by itself.
    if (!from_start && tracer.reach_from(candidate).is_open) continue;
    start = candidate;
    break;
  }

  std::vector<FrameGuess> guesses;
  const auto add_if_exact = [&](const std::optional<InferredRule>& rule) {
    if (is_exact(rule)) guesses.push_back({*rule, 0, !frame_data, start});
  };
  // A path with no call cannot have run past one that never returns. In an epilog, frame data is out of date.
  const bool is_sure_of_return = by_return && !by_return->passes_call;
  if (is_sure_of_return) add_if_exact(by_return);
  // As in 64-bit code, a leaf needs no table. Each system call is one.
  if (!guesses.empty() && by_return->return_slot == SymbolicValue{Register::Rsp}) guesses.front().is_inferred = false;
  add_if_exact(listed);
  // A start that was only guessed may be a label within the function.
  if (frame_data) add_if_exact(from_start);
  if (!is_sure_of_return) add_if_exact(by_return);
  if (!frame_data) add_if_exact(from_start);

  // Frame data and the way to a return give lower bounds, and the way from the start an upper one. The ebp chain comes
  // after those, as it silently skips the caller of a function that keeps no frame pointer.
  const std::optional<InferredRule>& lowest = bound_of(listed) >= bound_of(by_return) ? listed : by_return;
  if (bound_of(lowest) >= 0) guesses.push_back({*lowest, most_argument_bytes, true, start});
  if (bound_of(from_start) >= 0) guesses.push_back({moved_to(*from_start, 0), *bound_of(from_start), true, start});
  guesses.push_back({by_frame_pointer(), 0, true, start});
  guesses.push_back({from_top_of_stack(), largest_searched_frame, true, start});
  return guesses;
}

}  // namespace prof
