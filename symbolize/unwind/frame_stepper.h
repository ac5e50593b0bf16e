#pragma once

#include <cstdint>

#include "core/record/unwinder.h"

namespace prof {

class Walk;

// What came of stepping out of one frame.
enum class Step : std::uint8_t {
  ToCaller,           // the walk is now in the caller, whose frame must lie further up the stack
  ToUnorderedCaller,  // likewise, but the stepper knows why it need not, as when a signal is handled on another stack
  Root,               // the frame is its thread's first
  Failed,             // the caller cannot be found, so the stack is truncated here
};

// How strongly the code at an address suggests that a word on the stack is a return address. Weakest first.
enum class ReturnEvidence : std::uint8_t {
  None,         // it is not in code, or the instruction before it is not a call
  IsCode,       // it is in code whose bytes cannot be read
  FollowsCall,  // the instruction before it is a call
};

// Finds the callers of the frames in one module, by one technique. Addresses are the module's own: see ModuleOrigin.
class FrameStepper {
 public:
  virtual ~FrameStepper() = default;

  // Moves the walk from a frame in this module to its caller. The frame comes filled in from the walk's registers, and
  // the stepper adds what its tables tell of it, also when it then fails. After a failure the registers mean nothing.
  // This runs for every frame of every sample, so at an address that it has seen before it should not allocate.
  virtual Step step(Walk& walk, UnwoundFrame& frame) = 0;

  // The same, if that needs nothing new to be read or worked out. Several threads may call it at once.
  virtual std::optional<Step> step_if_known(Walk& /*walk*/, UnwoundFrame& /*frame*/) const { return std::nullopt; }
  // Whether a new stepper for the same module would do as well as this one.
  virtual bool can_be_reopened() const { return false; }

  // What to subtract from an address in the mapping to get the module's own. By default that is a file offset.
  virtual std::uint64_t load_bias(const Mapping& mapping) const { return mapping.start - mapping.file_offset; }

  // For a stepper that had to guess, and whose guess leads into this module.
  virtual ReturnEvidence judge_return_address(std::uint64_t /*address*/) { return ReturnEvidence::IsCode; }
  // Likewise: whether the call before that address is direct and stays in this module, so it did not enter other code.
  virtual bool follows_own_call(std::uint64_t /*address*/) { return false; }

  // Only the stepper of a process's JitFiles has any: see Unwinder::name_generated.
  virtual std::optional<GeneratedNames> name_generated(std::span<const std::uint64_t> /*addresses*/,
                                                       TimePoint /*start*/, JitNaming /*naming*/) {
    return std::nullopt;
  }

  // Only the stepper of a process's GeneratedCode has use for these.
  // Whether the process has such code there.
  virtual bool has_code_at(std::uint64_t /*address*/) { return true; }
  // What its runtime calls the walk's frame, which is in a module that was compiled ahead of time; null if nothing.
  virtual const NamedFrame* name_precompiled(const Walk& /*walk*/) { return nullptr; }
  virtual void close() {}
};

}  // namespace prof
