#pragma once

#include <memory>
#include <optional>

#include "symbolize/unwind/cfi/cfi_module.h"

namespace prof {

// Walks a copied stack with libunwind, which follows every register and any CFI expression, and is much slower than
// a cached rule. It reads only .eh_frame. All that it is given must outlive it.
class LibunwindCursor {
 public:
  LibunwindCursor(CfiModules& modules, const AddressSpace& space, const ThreadSnapshot& thread);
  ~LibunwindCursor();

  // The registers of the frame that many steps out from the innermost. The depth must not fall from call to call.
  std::optional<FrameRegisters> frame_at(std::size_t depth);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace prof
