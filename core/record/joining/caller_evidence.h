#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/base/clock.h"
#include "core/record/unwinder.h"

// Frames are innermost first throughout.
namespace prof {

// Where a stack has the last of these frames: the same function at the same stack address, calling the same others.
std::optional<std::size_t> find_outermost(std::span<const UnwoundFrame> frames, std::span<const UnwoundFrame> stack);

// Says who called a frame of one thread at a given time, from looks at its whole stack before and after.
// No look is of the instant itself, and a thread can reach the same frame by another path in between. So an answer
// takes several looks that agree, and a frame whose callers have been seen to change quickly gets none.
class CallerEvidence {
 public:
  // Looks count for times up to this far from their own.
  static constexpr std::chrono::milliseconds reach{300};

  struct Verdict {
    enum class Kind {
      Unseen,        // no look had the frame
      Weak,          // too few had, or not on both sides of that time
      Contradicted,  // they disagree
      Agreed,
    };

    Kind kind = Kind::Unseen;
    std::span<const UnwoundFrame> callers;  // if it is Weak or Agreed. They last until the next change
    std::uint64_t callers_hash = 0;
  };

  // Times ascend. The frames end at the root; there are none if the look found the thread nowhere certain.
  void add_look(TimePoint time, std::span<const UnwoundFrame> frames);
  void forget_before(TimePoint time);

  // For the callers of the last of those frames.
  Verdict judge(std::span<const UnwoundFrame> outermost, TimePoint time);

 private:
  struct WholeStack {
    std::vector<UnwoundFrame> frames;
    std::vector<std::uint64_t> callers_hashes;  // of each frame's
  };
  // Most looks are the outer part of the one before, and share its frames.
  struct Look {
    TimePoint time;
    std::shared_ptr<const WholeStack> stack;
    std::size_t first = 0;
  };
  struct Vote {
    std::size_t look = 0;
    std::size_t frame = 0;  // in its WholeStack
    std::uint64_t callers_hash = 0;
  };

  void collect_votes(std::span<const UnwoundFrame> outermost, TimePoint time);
  bool has_brief_run() const;

  std::deque<Look> looks_;
  std::shared_ptr<const WholeStack> last_stack_;
  std::unordered_map<std::uint64_t, TimePoint> unsteady_until_;  // by the frame's stack pointer
  std::vector<Vote> votes_;
};

}  // namespace prof
