#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "core/base/flat_map.h"
#include "symbolize/code/disassembler.h"
#include "symbolize/unwind/inferred/symbolic_frame.h"

namespace prof {

// Gives fewer bytes, or none, where a module has no more.
using ReadCode = std::function<std::string(std::uint64_t address, std::size_t size)>;

// The processor and the calling conventions of a module's code.
struct CodeKind {
  Arch arch = x86_64;
  // Of a 32-bit PE file, in which any function may pop its own arguments. Otherwise 0.
  std::uint64_t image_base = 0;
};

// Works out a frame's layout from the code alone, by following it along one path. It prefers a path with no call, as a
// call that never returns leads on into unrelated code. It does not follow jump tables. So a rule can be wrong, and
// what it leads to must be checked.
class FrameTracer {
 public:
  explicit FrameTracer(ReadCode read, const CodeKind& kind = {}) : read_(std::move(read)), kind_(kind) {}

  // By what the code from there on undoes before it returns. This needs no knowledge of where the function starts.
  std::optional<InferredRule> rule_by_return(std::uint64_t address, bool is_return_address = false);
  // By what the code has done since `start`. Nothing if it does not lead there. A return address is reached only
  // through the call before it.
  std::optional<InferredRule> rule_from_start(std::uint64_t start, std::uint64_t address, bool is_return_address);

  // The code that can run from an address on, until that returns. Called code is no part of it.
  struct Reach {
    std::vector<AddressRange> ranges;  // ascending
    bool is_open = false;              // it can also go where the code does not show, as by an indirect jump

    bool may_include(std::uint64_t address) const;
  };
  // The result lasts until the next call.
  const Reach& reach_from(std::uint64_t start);

 private:
  struct Decoded {
    Instruction::Flow flow = Instruction::Flow::Trap;
    std::uint64_t end = 0;
    std::optional<std::uint64_t> target;
    RegisterEffect effect;
    std::optional<std::int32_t> popped;  // by a return; nothing for a jump that leaves the module
  };
  using IsGoal = std::function<bool(std::uint64_t address, const Decoded&)>;

  Decoded decode(std::uint64_t address);
  // The frame just before the first instruction that is a goal.
  template <class EffectOf>
  std::optional<SymbolicFrame> trace(std::uint64_t from, SymbolicFrame first, const IsGoal& is_goal,
                                     const EffectOf& effect_of);
  CallEffect effect_of_call(std::optional<std::uint64_t> target);

  ReadCode read_;
  CodeKind kind_;
  std::optional<Disassembler> disassembler_;  // made when it is first needed
  FlatMap<std::uint64_t, Decoded> decoded_;
  FlatMap<std::uint64_t, CallEffect> call_effects_;  // by callee
  FlatMap<std::uint64_t, Reach> reaches_;            // by start
};

}  // namespace prof
