#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbolize/runtime/dotnet/portable_pdb.h"

namespace prof {

struct AssemblySymbols {
  ModuleSymbols verdict;             // it has no names
  std::unique_ptr<PortablePdb> pdb;  // null if none matches
};

// Seeks an assembly's portable PDB: inside it, beside it, where it was built, and in the folders of `symbol_paths`.
// `timestamp` is that of the image that was loaded, which the file must still have. It keeps no file open.
AssemblySymbols find_assembly_symbols(const std::string& path, std::optional<std::uint32_t> timestamp,
                                      const std::vector<std::string>& symbol_paths);

}  // namespace prof
