#include "symbolize/unwind/inferred/frame_tracer.h"

#include <tsl/robin_set.h>

#include <array>
#include <deque>

namespace prof {
namespace {

using Flow = Instruction::Flow;

// Unrolled ciphers and codecs run to some ten thousand instructions.
constexpr std::size_t longest_trace = 16'000;
constexpr std::size_t most_decoded = 100'000;
constexpr std::size_t longest_instruction = 15;

}  // namespace

FrameTracer::Decoded FrameTracer::decode(std::uint64_t address) {
  if (const auto known = decoded_.find(address); known != decoded_.end()) return known->second;
  if (decoded_.size() == most_decoded) decoded_.clear();
  if (!disassembler_) disassembler_.emplace();
  const std::string code = read_(address, longest_instruction);
  Decoded decoded;
  if (const std::optional<Instruction> instruction = disassembler_->decode(code, address)) {
    // A jump through a table of imports is a tail call.
    const bool leaves = instruction->flow == Flow::Jump && instruction->data;
    decoded = {leaves ? Flow::Return : instruction->flow, instruction->end(), instruction->target,
               disassembler_->effect_of(*instruction)};
  }
  return decoded_[address] = decoded;
}

std::optional<SymbolicFrame> FrameTracer::trace(std::uint64_t from, const IsGoal& is_goal) {
  using Path = std::pair<std::uint64_t, SymbolicFrame>;
  std::deque<Path> paths{{from, {}}};  // those that have passed fewest calls come first
  tsl::robin_set<std::uint64_t, MixedHash> seen;
  while (!paths.empty()) {
    auto [address, frame] = std::move(paths.front());
    paths.pop_front();
    for (bool goes_on = true; goes_on && seen.size() < longest_trace && seen.insert(address).second;) {
      const Decoded next = decode(address);
      if (is_goal(address, next)) return std::move(frame);
      goes_on = next.flow == Flow::Next || next.flow == Flow::Branch;
      if (goes_on) frame.run(next.effect);
      if (next.flow == Flow::Call) {
        paths.emplace_back(next.end, frame).second.pass_call();
      } else if (next.target && !seen.contains(*next.target)) {
        paths.emplace_front(*next.target, frame);
      }
      address = next.end;
    }
  }
  return std::nullopt;
}

std::optional<InferredRule> FrameTracer::rule_by_return(std::uint64_t address) {
  const std::optional<SymbolicFrame> frame =
      trace(address, [](std::uint64_t /*at*/, const Decoded& next) { return next.flow == Flow::Return; });
  return frame ? frame->rule_before() : std::nullopt;
}

std::optional<InferredRule> FrameTracer::rule_from_start(std::uint64_t start, std::uint64_t address,
                                                         bool is_return_address) {
  const std::optional<SymbolicFrame> frame = trace(start, [&](std::uint64_t at, const Decoded& next) {
    return is_return_address ? next.flow == Flow::Call && next.end == address : at == address;
  });
  return frame ? frame->rule_after() : std::nullopt;
}

}  // namespace prof
