#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "core/base/address_range.h"
#include "core/record/polling/polled_target.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {

// Tells from a thread's rip whether it is in a system call. The system's DLLs are at the same addresses in every
// process of one kind, so this looks at prof's own copies of them, or at a 32-bit process's once for all. Any thread
// may use it.
class SystemCalls {
 public:
  SystemCalls();

  StopSite site_of(const RemoteProcess& process, std::uint64_t rip);

 private:
  StopSite site_of_32_bit(const RemoteProcess& process, std::uint64_t eip);

  std::vector<std::uint64_t> waiting_stubs_;  // ascending
  AddressRange ntdll_code_;
  std::mutex mutex_;
  std::map<std::uint64_t, StopSite> sites_of_32_bit_;  // of the system calls that have been met
};

}  // namespace prof::platform
