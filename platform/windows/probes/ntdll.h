#pragma once

#include <cstdint>
#include <string>

#include "core/base/error.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {

// The parts of ntdll that hold a process at its loads. They are at the same addresses in every process of one kind.
struct Ntdll {
  struct SystemCall {
    std::uint64_t address = 0;
    std::string first_bytes;  // up to its number; empty if security software has hooked it
  };

  bool is_32_bit = false;
  std::uint64_t base = 0;
  std::uint64_t delay = 0;              // NtDelayExecution
  std::uint64_t register_callback = 0;  // LdrRegisterDllNotification
  std::uint64_t callback_list = 0;      // the head of the list to which that adds
  SystemCall create_process;
  SystemCall resume_thread;
};

// These throw Error if this Windows does not keep its loader's callbacks as expected.
Ntdll own_ntdll();
// The process need not have begun.
Ntdll ntdll_of_32_bit(const RemoteProcess& process);

inline Error unknown_loader() { return Error("the loader's list of callbacks is not as prof expects it"); }

}  // namespace prof::platform
