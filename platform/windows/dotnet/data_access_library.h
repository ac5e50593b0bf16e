#pragma once

#include <string>

#include "platform/windows/processes/remote_process.h"

namespace prof::platform {

// Loads the library beside a runtime, for good. If prof has more rights than the target, which chose that path, the
// library must be signed by Microsoft. Throws Error, with the reason and the next step.
HMODULE load_data_access_library(const RemoteProcess& target, const std::string& runtime_path);

}  // namespace prof::platform
