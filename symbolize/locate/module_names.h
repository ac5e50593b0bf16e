#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/record/fetcher.h"
#include "core/record/symbolizer.h"
#include "symbolize/debug_info/name_source.h"
#include "symbolize/image/image.h"

namespace prof {

// The outcome of searching for a module's binary and debug files.
struct ModuleNames {
  std::vector<std::shared_ptr<NameSource>> sources;  // best first; the first that knows an address names it
  SymbolStatus status = SymbolStatus::Missing;
  std::string source;
  std::vector<FailedAttempt> tried;
  std::string advice;

  std::shared_ptr<const Image> binary;  // null unless one with the module's identity was found
  std::int64_t built_unix_seconds = 0;

  // The files of split DWARF that lookups have missed since.
  std::shared_ptr<std::vector<FailedAttempt>> late_failures = std::make_shared<std::vector<FailedAttempt>>();
};

// None throws for a bad file: it goes into `tried`. With a null fetcher, no server is asked.
ModuleNames find_elf_names(const SymbolRequest& request, Fetcher* fetcher);
ModuleNames find_pe_names(const SymbolRequest& request, Fetcher* fetcher);
ModuleNames find_kernel_names(const SymbolRequest& request);
ModuleNames find_jit_names(const SymbolRequest& request);

// An ELF module's separate debug file, if one on this machine has unwind tables; otherwise empty. The recorder calls
// this itself, so LLVM reads none of it.
std::string find_debug_frame_file(const SymbolRequest& request);
// Likewise offers `accept` each path on this machine at which a PE module's PDB may be, until it throws no Error.
void try_pdb_paths(const SymbolRequest& request, const std::function<void(const std::string& path)>& accept);

}  // namespace prof
