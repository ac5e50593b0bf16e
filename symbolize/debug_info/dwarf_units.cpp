#include "symbolize/debug_info/dwarf_units.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugArangeSet.h>

#include <algorithm>
#include <set>

#include "symbolize/image/elf_image.h"
#include "symbolize/image/llvm_file.h"

namespace prof {

namespace dw = llvm::dwarf;

std::vector<llvm::DWARFAddressRange> ranges_of(llvm::DWARFDie entry) {
  return value_or_none(entry.getAddressRanges()).value_or(llvm::DWARFAddressRangesVector());
}

const llvm::DWARFDebugLine::Row* DwarfUnits::Unit::row_at(std::uint64_t address) const {
  const auto* sequence = sequences.find(address);
  if (!sequence) return nullptr;
  const auto rows = DwarfEntries::line_table(*main)->Rows.begin();
  const auto after =
      std::ranges::upper_bound(rows + sequence->value->FirstRowIndex + 1, rows + sequence->value->LastRowIndex - 1,
                               address, {}, [](const llvm::DWARFDebugLine::Row& row) { return row.Address.Address; });
  return &*std::prev(after);
}

DwarfUnits::DwarfUnits(DwarfFiles files, DwarfEntries& entries)
    : files_(std::move(files)), entries_(entries), context_(open_dwarf(*files_.main)) {
  std::set<std::uint64_t> listed;
  const llvm::DWARFDataExtractor table(context_->getDWARFObj().getArangesSection(), true, 0);
  llvm::DWARFDebugArangeSet set;
  for (std::uint64_t offset = 0; table.isValidOffset(offset);) {
    if (llvm::errorToBool(set.extract(table, &offset, llvm::consumeError))) break;
    llvm::DWARFUnit* unit = context_->getCompileUnitForOffset(set.getCompileUnitDIEOffset());
    if (!unit) continue;
    listed.insert(unit->getOffset());
    for (const auto& range : set.descriptors()) {
      if (is_live(range.Address)) index_.add(range.Address, range.getEndAddress(), unit);
    }
  }
  for (const auto& unit : context_->compile_units()) {
    if (listed.contains(unit->getOffset())) continue;
    for (const llvm::DWARFAddressRange& range : ranges_of(unit->getUnitDIE())) {
      if (is_live(range.LowPC)) index_.add(range.LowPC, range.HighPC, unit.get());
    }
  }
  index_.seal();
}

const DwarfUnits::Unit* DwarfUnits::unit_at(std::uint64_t address) {
  const auto* range = index_.find(address);
  return range ? &read(*range->value) : nullptr;
}

std::vector<const DwarfUnits::Unit*> DwarfUnits::all_units() {
  for (const auto& range : index_.ranges()) read(*range.value);
  std::vector<const Unit*> all;
  all.reserve(units_.size());
  for (const auto& entry : units_) all.push_back(&entry.second);
  return all;
}

const DwarfUnits::Unit& DwarfUnits::read(llvm::DWARFUnit& main) {
  const auto [entry, is_new] = units_.try_emplace(&main, Unit{&main});
  Unit& unit = entry->second;
  if (!is_new) return unit;

  llvm::DWARFUnit* split = find_split_unit(main);
  llvm::DWARFUnit& full = split ? *split : main;
  for (const llvm::DWARFDebugInfoEntry& raw : full.dies()) {
    if (raw.getTag() != dw::DW_TAG_subprogram) continue;
    const llvm::DWARFDie function(&full, &raw);
    for (const llvm::DWARFAddressRange& range : ranges_of(function)) {
      if (is_live(range.LowPC)) unit.functions.add(range.LowPC, range.HighPC, function);
    }
  }
  if (const llvm::DWARFDebugLine::LineTable* table = DwarfEntries::line_table(main)) {
    for (const llvm::DWARFDebugLine::Sequence& sequence : table->Sequences) {
      if (is_live(sequence.LowPC)) unit.sequences.add(sequence.LowPC, sequence.HighPC, &sequence);
    }
  }
  unit.functions.seal();
  unit.sequences.seal();
  return unit;
}

// LLVM can do this too, but it opens whatever path the binary names.
llvm::DWARFUnit* DwarfUnits::find_split_unit(llvm::DWARFUnit& skeleton) {
  const llvm::DWARFDie root = skeleton.getUnitDIE();
  std::string recorded = dw::toString(root.find({dw::DW_AT_dwo_name, dw::DW_AT_GNU_dwo_name}), "");
  const std::optional<std::uint64_t> id = skeleton.getDWOId();
  if (recorded.empty() || !id || !files_.split_paths) return nullptr;
  if (!recorded.starts_with('/'))
    recorded.insert(0, dw::toString(root.find(dw::DW_AT_comp_dir), ".") + std::string("/"));

  std::vector<FailedAttempt> failures;
  for (const std::string& path : files_.split_paths(recorded)) {
    try {
      const auto [entry, is_new] = split_files_.try_emplace(path);
      SplitFile& file = entry->second;
      if (is_new) {
        file.image = std::make_shared<ElfImage>(path);
        file.context = open_dwarf(*file.image);
      }
      if (!file.context) continue;
      llvm::DWARFUnit* split = file.context->getDWOCompileUnitForHash(*id);
      if (!split) throw Error("it is from another build: it lacks the unit of " + recorded);

      const llvm::DWARFObject& sections = context_->getDWARFObj();
      split->setSkeletonUnit(&skeleton);
      if (const auto base = skeleton.getAddrOffsetSectionBase())
        split->setAddrOffsetSection(&sections.getAddrSection(), *base);
      if (skeleton.getVersion() == 4) {
        split->setRangesSection(&sections.getRangesSection(), root.getRangesBaseAttribute().value_or(0));
      }
      entries_.note_skeleton(*split, skeleton);
      return split;
    } catch (const Error& error) {
      failures.push_back({path, error.what()});
    }
  }
  std::ranges::for_each(failures, files_.on_failure);
  return nullptr;
}

}  // namespace prof
