#pragma once

#include <cstdint>
#include <vector>

#include "core/record/thread_snapshot.h"
#include "symbolize/unwind/pdata/function_table.h"

namespace prof {

// The registers of one frame of a copied stack, from the innermost frame outward.
// A step returns false when the copy lacks what it needs; the cursor is then of no more use.
class FrameCursor {
 public:
  explicit FrameCursor(const ThreadSnapshot& thread) : thread_(thread), registers_(thread.registers) {}

  std::uint64_t rip() const { return registers_[Register::Rip]; }
  std::uint64_t rsp() const { return registers_[Register::Rsp]; }
  // False in the innermost frame, and in one that was interrupted: there, rip can be at any instruction.
  bool is_at_return_address() const { return is_at_return_address_; }

  // Steps out of a frame that holds only these registers and the return address.
  bool pop_and_return(const std::vector<Register>& pops);

  // Steps out by undoing as much of the prologs as has run at `offset` bytes into the first link's entry.
  bool undo_prologs(const UnwindChain& chain, std::uint64_t offset);

 private:
  bool pop(Register target);
  bool undo(const PrologStep& step, std::uint64_t frame_base);
  std::uint64_t frame_base(const UnwindInfo& info, std::uint64_t offset) const;

  const ThreadSnapshot& thread_;
  Registers registers_;
  bool is_at_return_address_ = false;
};

}  // namespace prof
