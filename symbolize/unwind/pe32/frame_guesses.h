#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbolize/unwind/inferred/frame_tracer.h"
#include "symbolize/unwind/inferred/likely_starts.h"
#include "symbolize/unwind/pe32/listed_frame.h"

// The ways out of a frame of 32-bit Windows code that has no exact table.
namespace prof {

struct FrameGuess {
  InferredRule rule;
  std::int32_t search_size = 0;                 // the return address may be up to this far above the rule's slot
  bool is_inferred = true;                      // no table vouches for it
  std::optional<std::uint64_t> function_start;  // that it assumes
};

// The likeliest first: those that frame data and the code give exactly, a search within the bounds that they
// set, the ebp chain, and a search from the top of the stack. Each must be checked.
std::vector<FrameGuess> guess_frame(std::uint64_t address, bool is_return_address,
                                    const std::optional<ListedFrame>& frame_data, FrameTracer& tracer,
                                    LikelyStarts& starts);

}  // namespace prof
