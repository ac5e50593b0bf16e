#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/calls/patching/stubs.h"
#include "platform/windows/probes/ntdll.h"
#include "platform/windows/probes/process_memory.h"

namespace prof::platform {

// The hooks that make a process wait for prof when it loads a DLL or starts a child. One object serves all processes
// with the same ntdll, and checks each one's code before changing it.
class LoaderHooks {
 public:
  explicit LoaderHooks(Ntdll ntdll);

  // Adds a stub to the callbacks that LdrRegisterDllNotification has listed, which the loader calls after mapping each
  // DLL and before its DllMain. The stub is never taken out. Throws Error if it cannot be added.
  void add_callback(ProcessMemory& target, stubs::Settings settings) const;

  // Hooks the two system calls by which a process starts another. Throws Error if it cannot.
  Stubs hook_process_creation(ProcessMemory& target, stubs::Settings settings) const;

 private:
  void add_creation_hook(const Ntdll::SystemCall& call, stubs::Routine routine);

  Ntdll ntdll_;
  std::vector<Hook> creation_hooks_;
};

}  // namespace prof::platform
