#pragma once

#include <llvm/DebugInfo/CodeView/TypeIndex.h>
#include <llvm/Support/Allocator.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbolize/debug_info/range_index.h"
#include "symbolize/debug_info/symbol_table.h"

namespace llvm::pdb {
class DbiStream;
class PDBFile;
}  // namespace llvm::pdb

namespace prof {

// What a PDB says of the whole binary. Addresses are RVAs. Any call throws Error if it meets damage.
class PdbFile {
 public:
  explicit PdbFile(const std::string& path);
  ~PdbFile();

  // The DBI stream's age is the one that the binary has: tools that edit a PDB raise only the info stream's.
  std::string guid() const;
  std::uint32_t age() const;
  // Made by /DEBUG:FASTLINK: its functions and lines were left in the object files.
  bool is_fastlink() const;
  // The binary was reordered after linking, so the addresses here are not its own.
  bool is_remapped() const;
  bool has_lines() const;
  // A symbol or a label, without the decoration of 32-bit code.
  std::string plain_name(std::string_view name) const;
  std::uint32_t object_count() const;

  // 0 for a section that does not exist.
  std::uint64_t address_of(std::uint16_t section, std::uint32_t offset) const;
  // The pieces of code that the linker took from each object file, by the object's number.
  const RangeIndex<std::uint16_t>& contributions() const { return contributions_; }
  // The functions that were visible to the linker, with their mangled names and no sizes.
  std::vector<SymbolTable::Entry> public_functions() const;

  // With its namespaces and classes.
  std::string inlinee_name(llvm::codeview::TypeIndex inlinee) const;
  // Its return type and parameters, as text. Empty if they are not known.
  std::string inlinee_signature(llvm::codeview::TypeIndex inlinee) const;
  std::string string_at(std::uint32_t offset) const;

  llvm::pdb::PDBFile& streams() const { return *file_; }
  llvm::pdb::DbiStream& dbi() const { return *dbi_; }

 private:
  llvm::BumpPtrAllocator memory_;
  std::unique_ptr<llvm::pdb::PDBFile> file_;
  llvm::pdb::DbiStream* dbi_ = nullptr;
  RangeIndex<std::uint16_t> contributions_;
};

}  // namespace prof
