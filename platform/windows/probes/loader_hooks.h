#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/calls/patching/stubs.h"
#include "platform/windows/probes/process_memory.h"

namespace prof::platform {

// How a process is made to wait for prof. It assumes that ntdll is at one address in every process, and checks what it
// finds there.
class LoaderHooks {
 public:
  // Throws Error if this Windows does not keep its loader's callbacks as expected.
  LoaderHooks();

  // Adds a stub to the callbacks that LdrRegisterDllNotification has listed, which the loader calls after mapping each
  // DLL and before its DllMain. The stub is never taken out. Throws Error if it cannot be added.
  void add_callback(ProcessMemory& target, stubs::Settings settings) const;

  // Hooks the two system calls by which a process starts another. Throws Error if it cannot.
  Stubs hook_process_creation(ProcessMemory& target, stubs::Settings settings) const;

 private:
  void add_creation_hook(const char* function, stubs::Routine routine);

  std::uint64_t callback_list_;
  std::vector<Hook> creation_hooks_;
};

}  // namespace prof::platform
