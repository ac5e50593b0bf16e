#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "core/base/address_range.h"
#include "core/calls/patching/target_memory.h"

namespace prof {

// A scope guard over stopped threads. It resumes them in the opposite order to that in which they were stopped, which
// Windows' guardian process relies on. One that is default-constructed holds none.
class StoppedThreads {
 public:
  StoppedThreads() = default;
  StoppedThreads(StoppedThreads&&) noexcept = default;
  ~StoppedThreads();

  // Whether any of them may go on from this range: now, or on returning from a handler.
  bool is_any_in(AddressRange code) const;

 private:
  friend StoppedThreads stop_all_threads(TargetMemory& target, AddressRange code);

  std::vector<std::unique_ptr<TargetThread>> threads_;
  std::set<std::uint64_t> instruction_pointers_;
};

// That includes threads that start while it is at work. If it throws, those that it had stopped are resumed.
// A thread in the handler of a signal or an exception has the address that it was interrupted at on its stack. So the
// inner part of each stack is searched for addresses in `code`.
[[nodiscard]] StoppedThreads stop_all_threads(TargetMemory& target, AddressRange code = {});

}  // namespace prof
