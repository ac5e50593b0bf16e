#include "symbolize/debug_info/dwarf_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/text/file_name.h"
#include "symbolize/debug_info/demangle.h"
#include "symbolize/debug_info/dwarf_units.h"

namespace prof {
namespace {

namespace dw = llvm::dwarf;

// The inlined call or block directly inside the entry that holds the address.
llvm::DWARFDie child_at(llvm::DWARFDie parent, std::uint64_t address, int depth = 0) {
  for (const llvm::DWARFDie child : parent.children()) {
    const dw::Tag tag = child.getTag();
    if (tag != dw::DW_TAG_inlined_subroutine && tag != dw::DW_TAG_lexical_block) continue;
    if (child.find({dw::DW_AT_low_pc, dw::DW_AT_ranges})) {
      if (child.addressRangeContainsAddress(address)) return child;
    } else if (const llvm::DWARFDie inner = depth < 16 ? child_at(child, address, depth + 1) : llvm::DWARFDie()) {
      return inner;
    }
  }
  return {};
}

class DwarfNames final : public NameSource {
 public:
  DwarfNames(DwarfFiles files, std::shared_ptr<const SymbolTable> symbols)
      : base_(files.main->dwarf_base()),
        entries_(files.shared),
        units_(std::move(files), entries_),
        symbols_(std::move(symbols)) {}

  bool empty() const { return units_.empty(); }

  std::vector<FoundLocation> lookup(std::uint64_t module_address) override {
    const std::uint64_t address = module_address + base_;
    const DwarfUnits::Unit* unit = units_.unit_at(address);
    if (!unit) return {};
    const auto* range = unit->functions.find(address);
    std::vector<FoundLocation> chain{{outer_function(range, module_address)}};
    if (chain.front().function.name.empty()) return {};

    for (llvm::DWARFDie entry = range ? child_at(range->value, address) : llvm::DWARFDie(); entry;
         entry = child_at(entry, address)) {
      if (entry.getTag() != dw::DW_TAG_inlined_subroutine) continue;
      const FoundFunction& inlined = described(entry);
      if (inlined.name.empty()) break;  // its name is in a shared file that was not found
      if (const auto file = dw::toUnsigned(entry.find(dw::DW_AT_call_file))) {
        chain.back().file = entries_.file(*entry.getDwarfUnit(), *file);
      }
      chain.back().line = static_cast<std::uint32_t>(dw::toUnsigned(entry.find(dw::DW_AT_call_line), 0));
      chain.push_back({inlined});
    }
    if (const llvm::DWARFDebugLine::Row* row = unit->row_at(address)) {
      chain.back().file = entries_.file(*unit->main, row->File);
      chain.back().line = row->Line;
    }
    std::ranges::reverse(chain);
    return chain;
  }

  std::vector<std::uint64_t> function_addresses() override {
    std::vector<std::uint64_t> addresses;
    for (const DwarfUnits::Unit* unit : units_.all_units()) {
      for (const auto& range : unit->functions.ranges()) addresses.push_back(range.start - base_);
    }
    return addresses;
  }

 private:
  FoundFunction outer_function(const RangeIndex<llvm::DWARFDie>::Range* range, std::uint64_t address) {
    const SymbolTable::Entry* symbol = symbols_->find(address);
    if (!range) return symbol ? symbols_->function_of(*symbol) : FoundFunction{};

    const FoundFunction& own = described(range->value);
    const std::uint64_t start = range->start - base_;
    FoundFunction function = own;
    if (symbol && (symbol->start == start || own.name.empty())) {
      const std::string linkage_name = entries_.linkage_name(range->value);
      function = symbols_->function_of(*symbol, linkage_name.empty() ? own.name : linkage_name);
      function.file = own.file;
      function.line = own.line;
      if (symbol->start != start) return function;
    } else {
      function.key = std::to_string(range->value.getOffset());
    }
    function.start = start;
    function.size = range->end - range->start;
    return function;
  }

  const FoundFunction& described(llvm::DWARFDie entry) {
    const auto [known, is_new] = functions_.try_emplace(entry.getDebugInfoEntry());
    FoundFunction& function = known->second;
    if (!is_new) return function;
    // A C function's linkage name is only an assembler's alias, such as __GI_memcpy.
    const std::string linkage_name = entries_.linkage_name(entry);
    function.name = demangle(linkage_name);
    if (function.name == linkage_name) function.name = entries_.qualified_name(entry);
    std::tie(function.file, function.line) = entries_.declaration(entry);
    // Units spell the path of one header in different ways.
    function.key = fmt::format("{}:{}", file_name_of(function.file.path), function.line);
    return function;
  }

  std::uint64_t base_;
  DwarfEntries entries_;
  DwarfUnits units_;
  std::shared_ptr<const SymbolTable> symbols_;
  std::unordered_map<const llvm::DWARFDebugInfoEntry*, FoundFunction> functions_;
};

}  // namespace

std::unique_ptr<NameSource> read_dwarf(DwarfFiles files, std::shared_ptr<const SymbolTable> symbols) {
  auto names = std::make_unique<DwarfNames>(std::move(files), std::move(symbols));
  return names->empty() ? nullptr : std::move(names);
}

}  // namespace prof
