// A host with neither unwind tables, frame pointers nor a PDB, as a closed one that MSVC built is. It calls the
// plugin.dll beside it for three seconds, between calls to the system that pop their own arguments.

#include "tests/workloads/burn.h"

using Round = void (*)(unsigned);

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
__attribute__((dllimport, stdcall)) void* LoadLibraryA(const char* path);
__attribute__((dllimport, stdcall)) Round GetProcAddress(void* library, const char* name);
__attribute__((dllimport, stdcall)) unsigned GetTickCount();
__attribute__((dllimport, stdcall)) void SetLastError(unsigned error);
__attribute__((dllimport, stdcall, noreturn)) void ExitProcess(unsigned status);
}
// NOLINTEND(readability-identifier-naming)

namespace {

SEPARATE __attribute__((stdcall)) void process_block(Round round, unsigned first, unsigned count) {
  for (unsigned number = first; number < first + count; ++number) {
    SetLastError(number);
    round(number);
    SetLastError(0);
  }
}

// Nothing tells its caller what this pops.
decltype(&process_block) const volatile block_processor = process_block;

SEPARATE void play(Round round) {
  const unsigned start = GetTickCount();
  for (unsigned number = 0; GetTickCount() - start < 3000; number += 10) block_processor(round, number, 10);
}

}  // namespace

extern "C" void start() {
  play(GetProcAddress(LoadLibraryA("plugin.dll"), "plugin_round"));
  ExitProcess(0);
}
