#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "core/profile/symbols.h"
#include "symbolize/debug_info/open_dwarf.h"

namespace prof {

// Reads what a function's DWARF entry says, wherever it keeps it: in its abstract origin, in its declaration, or in
// the file that dwz shares among several binaries, which LLVM does not follow.
class DwarfEntries {
 public:
  // `shared` may be null.
  explicit DwarfEntries(std::shared_ptr<const Image> shared);

  std::string linkage_name(llvm::DWARFDie entry) const;
  std::string own_name(llvm::DWARFDie entry) const { return text(entry, llvm::dwarf::DW_AT_name); }
  // With its modules, namespaces and classes. The lambdas of a function are numbered in the order of its source.
  std::string qualified_name(llvm::DWARFDie entry) const;
  // The entry that all the inlined copies of a function refer to in the end.
  llvm::DWARFDie first_declaration(llvm::DWARFDie entry) const;
  std::pair<SourceFile, std::uint32_t> declaration(llvm::DWARFDie entry);

  const SourceFile& file(llvm::DWARFUnit& unit, std::uint64_t index);
  static const llvm::DWARFDebugLine::LineTable* line_table(llvm::DWARFUnit& unit);

  // The unit that holds a split unit's lines; any other holds its own.
  void note_skeleton(llvm::DWARFUnit& split, llvm::DWARFUnit& skeleton) { skeletons_[&split] = &skeleton; }

 private:
  llvm::DWARFDie owner_of(llvm::DWARFDie entry, llvm::ArrayRef<llvm::dwarf::Attribute> attributes) const;
  llvm::DWARFDie origin_of(llvm::DWARFDie entry) const;
  bool is_closure(llvm::DWARFDie type) const;
  std::string unnamed_scope(llvm::DWARFDie scope) const;
  std::string text(llvm::DWARFDie entry, llvm::ArrayRef<llvm::dwarf::Attribute> attributes) const;

  std::shared_ptr<const Image> shared_image_;
  std::shared_ptr<llvm::DWARFContext> shared_;
  std::map<const llvm::DWARFUnit*, llvm::DWARFUnit*> skeletons_;
  std::map<std::pair<const llvm::DWARFUnit*, std::uint64_t>, SourceFile> files_;
};

}  // namespace prof
