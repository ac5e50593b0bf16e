#include <array>
#include <fstream>

#include "symbolize/debug_info/listed_names.h"
#include "symbolize/locate/module_names.h"

namespace prof {
namespace {

// Files of /proc have no size, so they cannot be mapped.
std::string read_stream(const char* path) {
  constexpr std::size_t larger_than_most = 32 << 20;  // growing would copy, and what is not used is never touched
  std::string text;
  text.reserve(larger_than_most);
  std::ifstream file(path, std::ios::binary);
  for (std::array<char, 1 << 16> block{}; file.read(block.data(), block.size()).gcount() > 0;)
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  return text;
}

}  // namespace

ModuleNames find_kernel_names(const SymbolRequest& request) {
  constexpr const char* list = "/proc/kallsyms";
  if (read_stream("/proc/sys/kernel/random/boot_id") != std::get<KernelOrigin>(request.module.origin).boot_id + '\n') {
    return {.tried = {{list, "this is not the machine and boot that were recorded"}},
            .advice = "the kernel can be named only where it was recorded, before a restart"};
  }
  if (std::unique_ptr<NameSource> symbols = read_kernel_symbols(read_stream(list)))
    return {{std::move(symbols)}, SymbolStatus::NamesOnly, list};
  return {
      .tried = {{list, "it hides its addresses from this user"}},
      .advice = "record with sudo, or allow it with: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"};
}

// They are read while recording, so only a recording that was cut short lacks them.
ModuleNames find_jit_names(const SymbolRequest& request) {
  return {.tried = {{std::get<JitOrigin>(request.module.origin).perf_map_path,
                     "the recording was cut short before its names were stored"}},
          .advice = "record again, and end prof with Ctrl-C or `prof control stop`"};
}

}  // namespace prof
