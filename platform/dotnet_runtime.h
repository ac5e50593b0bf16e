#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/profile/ids.h"
#include "core/record/managed_runtime.h"

namespace prof::platform {

// Loads the data access library that lies beside the runtime, which that process has at `base`. It only reads the
// process. Throws Error, with the reason and the next step, if the library is missing, mismatched or not to be trusted.
std::unique_ptr<ManagedRuntime> open_dotnet_runtime(Pid pid, std::uint64_t base, const std::string& runtime_path);

}  // namespace prof::platform
