#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/base/flat_map.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/unwind/inferred/symbolic_frame.h"

namespace prof {

// Gives fewer bytes, or none, where a module has no more.
using ReadCode = std::function<std::string(std::uint64_t address, std::size_t size)>;

// Works out a frame's layout from the code alone, by following it along one path. It prefers a path with no call, as a
// call that never returns leads on into unrelated code. It does not follow jump tables. So a rule can be wrong, and
// what it leads to must be checked.
class FrameTracer {
 public:
  explicit FrameTracer(ReadCode read) : read_(std::move(read)) {}

  // By what the code from there on undoes before it returns. This needs no knowledge of where the function starts.
  std::optional<InferredRule> rule_by_return(std::uint64_t address);
  // By what the code has done since `start`. Nothing if it does not lead there. A return address is reached only
  // through the call before it.
  std::optional<InferredRule> rule_from_start(std::uint64_t start, std::uint64_t address, bool is_return_address);

 private:
  struct Decoded {
    Instruction::Flow flow = Instruction::Flow::Trap;
    std::uint64_t end = 0;
    std::optional<std::uint64_t> target;
    RegisterEffect effect;
  };
  using IsGoal = std::function<bool(std::uint64_t address, const Decoded&)>;

  Decoded decode(std::uint64_t address);
  // The frame just before the first instruction that is a goal.
  std::optional<SymbolicFrame> trace(std::uint64_t from, const IsGoal& is_goal);

  ReadCode read_;
  std::optional<Disassembler> disassembler_;  // made when it is first needed
  FlatMap<std::uint64_t, Decoded> decoded_;
};

}  // namespace prof
