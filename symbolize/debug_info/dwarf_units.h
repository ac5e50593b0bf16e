#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include <map>
#include <memory>
#include <vector>

#include "symbolize/debug_info/dwarf_entries.h"
#include "symbolize/debug_info/dwarf_names.h"
#include "symbolize/debug_info/range_index.h"

namespace prof {

// Finds compile units, functions and lines by DWARF's own addresses. LLVM's searches are not used, because they believe
// the ranges of functions that the linker dropped, which start at 0 and can cover a small library's real code.
class DwarfUnits {
 public:
  struct Unit {
    llvm::DWARFUnit* main = nullptr;  // of split DWARF, the skeleton
    RangeIndex<llvm::DWARFDie> functions;
    RangeIndex<const llvm::DWARFDebugLine::Sequence*> sequences;

    const llvm::DWARFDebugLine::Row* row_at(std::uint64_t address) const;
  };

  DwarfUnits(DwarfFiles files, DwarfEntries& entries);

  bool empty() const { return index_.ranges().empty(); }
  // A unit is read when it is first asked for.
  const Unit* unit_at(std::uint64_t address);
  std::vector<const Unit*> all_units();

 private:
  struct SplitFile {
    std::shared_ptr<const Image> image;
    std::shared_ptr<llvm::DWARFContext> context;
  };

  const Unit& read(llvm::DWARFUnit& main);
  llvm::DWARFUnit* find_split_unit(llvm::DWARFUnit& skeleton);
  bool is_live(std::uint64_t start) const { return start > files_.main->dwarf_base() + 1; }

  DwarfFiles files_;
  DwarfEntries& entries_;
  std::shared_ptr<llvm::DWARFContext> context_;
  RangeIndex<llvm::DWARFUnit*> index_;
  std::map<const llvm::DWARFUnit*, Unit> units_;
  std::map<std::string, SplitFile> split_files_;
};

std::vector<llvm::DWARFAddressRange> ranges_of(llvm::DWARFDie entry);

}  // namespace prof
