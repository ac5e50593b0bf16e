#pragma once

#include <functional>
#include <memory>
#include <string>

#include "symbolize/debug_info/name_source.h"
#include "symbolize/debug_info/symbol_table.h"
#include "symbolize/image/image.h"

namespace prof {

struct DwarfFiles {
  std::shared_ptr<const Image> main;
  std::shared_ptr<const Image> shared;  // dwz's; may be null
  // Given the recorded path of a .dwo file, the files that may hold that unit, in the order to try them.
  std::function<std::vector<std::string>(const std::string&)> split_paths;
  // Told of each such file that did not.
  std::function<void(const FailedAttempt&)> on_failure;
};

// The DWARF 2 to 5 of an ELF or PE file, read one compile unit at a time as addresses need it; null if there is none.
// `symbols` is the same module's symbol table. It names a function that was not inlined, as it has what DWARF can lack:
// the parameters of static C++ functions, the suffixes of clones, and the names of assembly code.
std::unique_ptr<NameSource> read_dwarf(DwarfFiles files, std::shared_ptr<const SymbolTable> symbols);

}  // namespace prof
