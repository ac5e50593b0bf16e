#pragma once

#include <llvm/DebugInfo/CodeView/DebugSubsectionRecord.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/symbols.h"
#include "symbolize/debug_info/pdb_file.h"

namespace prof {

// After link-time code generation, an object can hold a function that was inlined from another. It then names that
// function by a place in its table of imports, and the other object has the real ID and the declaration.
class PdbImports {
 public:
  struct Inlinee {
    llvm::codeview::TypeIndex id;
    SourceFile file;
    std::uint32_t line = 0;
  };

  explicit PdbImports(const PdbFile& file) : file_(file) {}

  void read_table(const llvm::codeview::DebugSubsectionRecord& subsection);
  // Null if the reference leads nowhere. Throws Error if it meets damage.
  const Inlinee* find(llvm::codeview::TypeIndex reference);

 private:
  struct Exporter {
    std::string name;
    std::vector<std::uint32_t> ids;                           // in its own numbering
    std::optional<std::map<std::uint32_t, Inlinee>> exports;  // by those, once one is needed
  };

  std::map<std::uint32_t, Inlinee> exports_of(const std::string& name) const;

  const PdbFile& file_;
  std::vector<Exporter> exporters_;
};

}  // namespace prof
