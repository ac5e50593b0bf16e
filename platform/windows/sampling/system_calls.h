#pragma once

#include <cstdint>
#include <vector>

#include "core/base/address_range.h"
#include "core/record/polling/polled_target.h"

namespace prof::platform {

// Tells from a thread's rip whether it is in a system call. The system's DLLs are at the same addresses in every
// process, so this looks at prof's own copies of them.
class SystemCalls {
 public:
  SystemCalls();

  StopSite site_of(std::uint64_t rip) const;

 private:
  std::vector<std::uint64_t> waiting_stubs_;  // ascending
  AddressRange ntdll_code_;
};

}  // namespace prof::platform
