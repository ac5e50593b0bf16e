#pragma once

#include <llvm/DebugInfo/CodeView/DebugSubsectionRecord.h>
#include <llvm/DebugInfo/PDB/Native/ModuleDebugStream.h>

#include <cstdint>
#include <map>
#include <optional>

#include "core/profile/symbols.h"
#include "symbolize/debug_info/pdb_file.h"
#include "symbolize/image/llvm_file.h"

// The tables that a PDB keeps for each object file. All throw Error for a damaged one.
namespace prof {

// Nothing for an object with no debug information.
std::optional<llvm::pdb::ModuleDebugStreamRef> open_pdb_object(const PdbFile& file, std::uint32_t number);

template <class Table>
Table parsed(const llvm::codeview::DebugSubsectionRecord& subsection) {
  Table table;
  throw_if_failed(table.initialize(llvm::BinaryStreamReader(subsection.getRecordData())));
  return table;
}

// By the keys that the object's lines use.
std::map<std::uint32_t, SourceFile> source_files_in(const PdbFile& file,
                                                    const llvm::codeview::DebugSubsectionRecord& checksums);

}  // namespace prof
