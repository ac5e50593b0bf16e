#include <llvm/Support/MemoryBuffer.h>

#include "core/base/error.h"
#include "symbolize/debug_info/listed_names.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/locate/module_names.h"
#include "symbolize/runtime/perf_map.h"

namespace prof {
namespace {

// Files of /proc have no size, so they cannot be mapped.
std::string read_stream(const char* path) {
  const auto bytes = llvm::MemoryBuffer::getFileAsStream(path);
  return bytes ? (*bytes)->getBuffer().str() : "";
}

ModuleNames listed_in(const std::string& source, std::vector<SymbolTable::Entry> entries) {
  return {{std::make_shared<SymbolTable>(std::move(entries))}, SymbolStatus::NamesOnly, source};
}

}  // namespace

ModuleNames find_kernel_names(const SymbolRequest& request) {
  constexpr const char* list = "/proc/kallsyms";
  if (read_stream("/proc/sys/kernel/random/boot_id") != std::get<KernelOrigin>(request.module.origin).boot_id + '\n') {
    return {.tried = {{list, "this is not the machine and boot that were recorded"}},
            .advice = "the kernel can be named only where it was recorded, before a restart"};
  }
  std::vector<SymbolTable::Entry> entries = kernel_symbols(read_stream(list));
  if (!entries.empty()) return listed_in(list, std::move(entries));
  return {
      .tried = {{list, "it hides its addresses from this user"}},
      .advice = "record with sudo, or allow it with: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"};
}

ModuleNames find_jit_names(const SymbolRequest& request) {
  const std::string& perf_map = std::get<JitOrigin>(request.module.origin).perf_map_path;
  try {
    if (request.held_path.empty()) throw Error("the process wrote no such file that belongs to its user or to root");
    return listed_in(perf_map, jit_symbols(map_file(request.held_path)->getBuffer()));
  } catch (const Error& error) {
    return {.tried = {{perf_map, error.what()}},
            .advice =
                "this code was made at run time; have the runtime name it: node --perf-basic-prof, "
                "DOTNET_PerfMapEnabled=1, java -XX:+PreserveFramePointer with `jcmd PID Compiler.perfmap`, or python "
                "-X perf"};
  }
}

}  // namespace prof
