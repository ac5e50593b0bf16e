#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/profile/symbols.h"
#include "symbolize/debug_info/pdb_file.h"
#include "symbolize/debug_info/range_index.h"

namespace prof {

// What a PDB keeps of one object file: its functions, the calls inlined into them, and its lines. Addresses are RVAs.
struct PdbObject {
  struct Place {
    std::uint32_t file = 0;  // a key of `files`
    std::uint32_t line = 0;
  };

  struct InlinedCall {
    llvm::codeview::TypeIndex inlinee;
    std::size_t depth = 0;  // 0 when inlined straight into the function
    Place declaration;
    RangeIndex<Place> lines;
  };

  struct Function {
    enum class Kind { Plain, Thunk, SeparatedCode };

    std::string name;  // with its scopes, and without parameters
    Kind kind = Kind::Plain;
    std::uint64_t start = 0;
    std::size_t owner = 0;             // of separated code, the function that it was taken from; otherwise itself
    std::vector<InlinedCall> inlined;  // each before those inside it
    std::uint64_t jumps_to = 0;        // of a thunk with no name, which an incremental link makes
  };

  std::vector<Function> functions;
  RangeIndex<std::size_t> code;            // positions in `functions`
  std::vector<SymbolTable::Entry> labels;  // outside those; all that NASM tells of its functions
  RangeIndex<Place> lines;
  std::map<std::uint32_t, SourceFile> files;
};

// Both throw Error for a damaged one.
PdbObject read_pdb_object(const PdbFile& file, std::uint16_t number);
// Only where its functions are, which is much quicker.
void index_pdb_object(const PdbFile& file, std::uint16_t number, RangeIndex<std::uint16_t>& index);

}  // namespace prof
