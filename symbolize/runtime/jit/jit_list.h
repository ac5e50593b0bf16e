#pragma once

#include <map>
#include <span>

#include "symbolize/runtime/jit/jit_function.h"

namespace prof {

// The functions of one perf map or jitdump. A runtime reuses the memory of code that it has dropped, so an address can
// be in several. Pointers into it last until it next grows.
class JitList {
 public:
  // To be appended to.
  JitFunctions& functions() { return functions_; }

  // The function that was at the address then, unless it was being replaced. The times must come nearly in order.
  const JitFunction* find(std::uint64_t address, TimePoint time);
  // For each of these ascending addresses, all the functions that it has been in, oldest first. Where there were
  // too many, a null stands for the oldest.
  std::vector<std::vector<const JitFunction*>> histories(std::span<const std::uint64_t> addresses) const;

 private:
  struct Piece {
    std::uint64_t end = 0;
    std::size_t function = 0;
    bool has_replaced = false;
  };

  void place(std::size_t function);

  JitFunctions functions_;
  std::size_t placed_ = 0;
  std::map<std::uint64_t, Piece> newest_;  // by start; disjoint
};

}  // namespace prof
