#include "platform/dotnet_runtime.h"

#include "core/base/error.h"

namespace prof::platform {

std::unique_ptr<ManagedRuntime> open_dotnet_runtime(Pid /*pid*/, std::uint64_t /*base*/,
                                                    const std::string& /*runtime_path*/) {
  throw Error("on Linux, .NET names its methods in a perf map", "set DOTNET_PerfMapEnabled=1");
}

}  // namespace prof::platform
