#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/record/unwinder.h"
#include "symbolize/unwind/inferred/frame_tracer.h"
#include "symbolize/unwind/inferred/likely_starts.h"

namespace prof {

class Walk;

// Steps out of one module's code where no table describes it, as in hand-written assembly and in musl. It analyses the
// code twice: from the function's start to the frame's address, and from there to a return. A result counts only if it
// leads to just after a call, with the stack aligned as the ABI demands, and the other result does not contradict it.
class CallerInference {
 public:
  CallerInference(const ReadCode& read, LikelyStarts::ListSymbols list_symbols, const Arch& arch = x86_64)
      : tracer_(read, {arch}), starts_(read, std::move(list_symbols), arch) {}

  // Whether the code returns from there with nothing to pop first.
  bool is_leaf_at(std::uint64_t address);
  // Moves the walk to the caller and marks the frame, or else changes nothing.
  bool step(Walk& walk, UnwoundFrame& frame);

 private:
  struct Site {
    std::optional<InferredRule> by_return;
    std::optional<InferredRule> from_start;
    std::uint64_t start = 0;
  };

  const Site& site_of(const UnwoundFrame& frame);

  FrameTracer tracer_;
  LikelyStarts starts_;
  std::map<std::pair<std::uint64_t, bool>, Site> sites_;  // by address, and whether it is a return address
};

}  // namespace prof
