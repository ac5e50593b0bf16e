#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/record/stack_bytes.h"

namespace prof {

// Lets stacks be unwound where they lie in one ring, so that only the words that unwinding needs are ever read.
// The ring has no use of a loan's room until that is returned. When the unwinder is held up, as by a module's first
// read, the loan is recalled: its bytes are copied out, and it is the copy that is unwound.
// Calls must not overlap. The loans may be read and returned on another, and may outlive this object.
class StackLender {
 public:
  explicit StackLender(std::shared_ptr<const void> ring) : ring_(std::move(ring)) {}

  // Positions ascend.
  StackBytes lend(std::uint64_t position, std::string_view bytes);
  // Recalls the loans before that position. Returns that of the first loan that still holds its room.
  std::optional<std::uint64_t> recall_before(std::uint64_t position);

 private:
  void keep_for_reuse(std::shared_ptr<StackLoan> loan);

  std::shared_ptr<const void> ring_;
  std::deque<std::shared_ptr<StackLoan>> in_place_;  // the oldest first
  std::deque<std::shared_ptr<StackLoan>> recalled_;  // likewise
  std::vector<std::shared_ptr<StackLoan>> spare_;
};

}  // namespace prof
