#include "symbolize/unwind/inferred/frame_tracer.h"

#include <tsl/robin_set.h>

#include <algorithm>
#include <deque>
#include <map>

#include "symbolize/code/encoding.h"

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
  if (!disassembler_) disassembler_.emplace(kind_.arch, kind_.image_base);
  const std::string code = read_(address, longest_instruction);
  Decoded decoded;
  if (const std::optional<Instruction> instruction = disassembler_->decode(code, address)) {
    // A jump through a table of imports is a tail call.
    const bool leaves = instruction->flow == Flow::Jump && instruction->data;
    decoded = {leaves ? Flow::Return : instruction->flow, instruction->end(), instruction->target,
               disassembler_->effect_of(*instruction)};
    if (instruction->flow == Flow::Return) decoded.popped = instruction->immediate.value_or(0);
    // 32-bit code learns its own address by a call to the next instruction.
    if (instruction->flow == Flow::Call && instruction->target == instruction->end() && kind_.arch.is_32_bit())
      decoded = {Flow::Next, instruction->end(), std::nullopt, {RegisterEffect::Kind::Push}};
  }
  return decoded_[address] = decoded;
}

template <class EffectOf>
std::optional<SymbolicFrame> FrameTracer::trace(std::uint64_t from, SymbolicFrame first, const IsGoal& is_goal,
                                                const EffectOf& effect_of) {
  using Path = std::pair<std::uint64_t, SymbolicFrame>;
  std::deque<Path> paths{{from, std::move(first)}};  // those that have passed fewest calls come first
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
        paths.emplace_back(next.end, frame).second.pass_call(effect_of(next.target));
      } else if (next.target && !seen.contains(*next.target)) {
        paths.emplace_front(*next.target, frame);
      }
      address = next.end;
    }
  }
  return std::nullopt;
}

// A callee's own return says what it pops. On Linux, only one that returns a structure pops anything.
CallEffect FrameTracer::effect_of_call(std::optional<std::uint64_t> target) {
  if (!kind_.arch.is_32_bit()) return {};
  const CallEffect unknown{.popped = kind_.image_base == 0 ? std::optional(0) : std::nullopt};
  if (!target) return unknown;
  if (const auto known = call_effects_.find(*target); known != call_effects_.end()) return known->second;

  CallEffect effect = unknown;
  const auto is_return = [&](std::uint64_t /*at*/, const Decoded& next) {
    if (next.popped) effect.popped = next.popped;
    return next.flow == Flow::Return;
  };
  const std::optional<SymbolicFrame> callee =
      trace(*target, SymbolicFrame(kind_.arch), is_return, [&](auto /*inner*/) { return unknown; });
  if (callee && !callee->has_passed_call()) {
    const std::optional<InferredRule> rule = callee->rule_before();
    effect.builds_frame = !rule || rule->return_slot != SymbolicValue{Register::Rsp};
  }
  if (call_effects_.size() == most_decoded) call_effects_.clear();
  return call_effects_[*target] = effect;
}

std::optional<InferredRule> FrameTracer::rule_by_return(std::uint64_t address, bool is_return_address) {
  SymbolicFrame first(kind_.arch);
  if (is_return_address && kind_.arch.is_32_bit()) {
    constexpr std::size_t call_size = 5;
    first.pass_call(effect_of_call(direct_call_target(read_(address - call_size, call_size), address)));
  }
  const auto is_return = [](std::uint64_t /*at*/, const Decoded& next) { return next.flow == Flow::Return; };
  const std::optional<SymbolicFrame> frame =
      trace(address, first, is_return, std::bind_front(&FrameTracer::effect_of_call, this));
  return frame ? frame->rule_before() : std::nullopt;
}

std::optional<InferredRule> FrameTracer::rule_from_start(std::uint64_t start, std::uint64_t address,
                                                         bool is_return_address) {
  const auto is_there = [&](std::uint64_t at, const Decoded& next) {
    return is_return_address ? next.flow == Flow::Call && next.end == address : at == address;
  };
  const std::optional<SymbolicFrame> frame =
      trace(start, SymbolicFrame(kind_.arch), is_there, std::bind_front(&FrameTracer::effect_of_call, this));
  return frame ? frame->rule_after() : std::nullopt;
}

bool FrameTracer::Reach::may_include(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &AddressRange::start);
  return is_open || (after != ranges.begin() && std::prev(after)->contains(address));
}

const FrameTracer::Reach& FrameTracer::reach_from(std::uint64_t start) {
  if (const auto known = reaches_.find(start); known != reaches_.end()) return known->second;
  Reach reach;
  std::map<std::uint64_t, std::uint64_t> ends;  // of instructions, by their starts
  for (std::vector<std::uint64_t> pending{start}; !pending.empty() && !reach.is_open;) {
    const std::uint64_t address = pending.back();
    pending.pop_back();
    const Decoded next = decode(address);
    if (next.end == 0 || !ends.emplace(address, next.end).second) continue;
    if (next.flow == Flow::Next || next.flow == Flow::Branch || next.flow == Flow::Call) pending.push_back(next.end);
    if (next.target && next.flow != Flow::Call) pending.push_back(*next.target);
    const bool leaves_unseen = (next.flow == Flow::Jump && !next.target) || (next.flow == Flow::Return && !next.popped);
    reach.is_open = leaves_unseen || ends.size() == longest_trace;
  }
  for (const auto& [address, end] : ends) {
    if (reach.ranges.empty() || reach.ranges.back().end < address) reach.ranges.push_back({address, end});
    reach.ranges.back().end = std::max(reach.ranges.back().end, end);
  }
  if (reaches_.size() == most_decoded) reaches_.clear();
  return reaches_[start] = std::move(reach);
}

}  // namespace prof
