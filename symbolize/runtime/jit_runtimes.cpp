#include "symbolize/runtime/jit_runtimes.h"

#include <fmt/core.h>

#include <array>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"

namespace prof {

std::string jit_advice(const AddressSpace& space, const Arch& arch) {
  struct Runtime {
    const char* module;
    const char* name;
    const char* profiler;
  };
  constexpr std::array runtimes{Runtime{"jvm.dll", "Java", "Flight Recorder"},
                                Runtime{"node.exe", "Node.js", "node --cpu-prof"},
                                Runtime{"libnode*.dll", "Node.js", "node --cpu-prof"},
                                Runtime{"libcef.dll", "V8", "the profiler in its DevTools"},
                                Runtime{"mono-2.0*.dll", "Mono", "its own profiler, or Unity's,"},
                                Runtime{"lua51.dll", "LuaJIT", "luajit -jp"}};
  for (const Mapping& mapping : space.mappings()) {
    const std::string module = mapping.source ? lower_case(file_name_of(mapping.source->path())) : "";
    if (arch.is_32_bit() && (module == "clr.dll" || module == "coreclr.dll" || module == "mscorwks.dll"))
      return "[jit] is managed code, which is not named in 32-bit .NET; native frames are kept, and a 64-bit host "
             "would have both";
    for (const Runtime& runtime : runtimes) {
      if (!matches_glob(module, runtime.module)) continue;
      return fmt::format("[jit] is code that {} made at run time. It gives no names for that on Windows; {} has them",
                         runtime.name, runtime.profiler);
    }
  }
  return "[jit] is code that was made at run time, by no runtime that prof knows; only its maker can name it";
}

}  // namespace prof
