#pragma once

#include <optional>

#include "core/record/thread_snapshot.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {

// Of a thread that has been asked to suspend; this waits until it has. In a 32-bit process they are the 32-bit ones,
// also while the thread is in WOW64's own code: as they were at the call that entered that.
std::optional<Registers> read_registers(const RemoteProcess& process, HANDLE thread);

}  // namespace prof::platform
