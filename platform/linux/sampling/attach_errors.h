#pragma once

#include <string_view>

#include "core/base/error.h"
#include "core/profile/ids.h"

// Why a process cannot be attached to, and what to do.
namespace prof::platform {

// Throws Error unless the ID is that of a live process.
void check_attachable(Pid pid);

Error no_such_process(Pid pid);
// For a system call that failed on the process with this errno.
Error attach_refusal(Pid pid, std::string_view call, int reason);

}  // namespace prof::platform
