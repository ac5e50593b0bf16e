#include "symbolize/debug_info/dwarf_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "core/base/text/file_name.h"
#include "core/base/text/function_name.h"
#include "symbolize/debug_info/demangle.h"
#include "symbolize/debug_info/dwarf_units.h"

namespace prof {
namespace {

namespace dw = llvm::dwarf;

// Each call that was inlined into a function, at any depth. GCC does not always keep a call within the ranges of the
// block around it, so the search cannot go down by those.
RangeIndex<llvm::DWARFDie> index_inlined_calls(llvm::DWARFDie function) {
  std::vector<llvm::DWARFDie> entries{function};
  for (std::size_t index = 0; index < entries.size(); ++index) {
    for (const llvm::DWARFDie child : llvm::DWARFDie(entries[index]).children()) {
      if (child.getTag() == dw::DW_TAG_inlined_subroutine || child.getTag() == dw::DW_TAG_lexical_block)
        entries.push_back(child);
    }
  }
  RangeIndex<llvm::DWARFDie> calls;
  for (const auto& entry : std::views::reverse(entries)) {  // the deepest first
    if (entry.getTag() != dw::DW_TAG_inlined_subroutine) continue;
    for (const llvm::DWARFAddressRange& range : ranges_of(entry)) calls.add(range.LowPC, range.HighPC, entry);
  }
  calls.seal();
  return calls;
}

// GCC spells all lambdas of one signature alike, so the instances of a template for two of them have one name and line.
bool involves_unnamed_type(std::string_view name) {
  return std::ranges::any_of(std::array{"<lambda", "{lambda", "<unnamed", "(anonymous class)"},
                             [&](const char* word) { return name.find(word) != std::string_view::npos; });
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

    for (const llvm::DWARFDie entry : range ? inlined_calls_at(range->value, address) : std::vector<llvm::DWARFDie>()) {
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
  std::string linkage_name_of(llvm::DWARFDie entry) const {
    const std::string name = entries_.linkage_name(entry);
    const bool is_decorated = base_ != 0 && entry.getDwarfUnit()->getAddressByteSize() == x86_32.word_size;
    return is_decorated ? undecorated_export(name) : name;
  }

  // Outermost first.
  std::vector<llvm::DWARFDie> inlined_calls_at(llvm::DWARFDie function, std::uint64_t address) {
    if (std::exchange(indexed_function_, function) != function) inlined_calls_ = index_inlined_calls(function);
    std::vector<llvm::DWARFDie> calls;
    const auto* innermost = inlined_calls_.find(address);
    for (llvm::DWARFDie entry = innermost ? innermost->value : function; entry != function; entry = entry.getParent()) {
      if (entry.getTag() == dw::DW_TAG_inlined_subroutine) calls.insert(calls.begin(), entry);
    }
    return calls;
  }

  FoundFunction outer_function(const RangeIndex<llvm::DWARFDie>::Range* range, std::uint64_t address) {
    const SymbolTable::Entry* symbol = symbols_->find(address);
    if (!range) return symbol ? symbols_->function_of(*symbol) : FoundFunction{};

    const FoundFunction& own = described(range->value);
    const std::uint64_t start = range->start - base_;
    FoundFunction function = own;
    if (symbol && (symbol->start == start || own.name.empty())) {
      const std::string linkage_name = linkage_name_of(range->value);
      function = symbols_->function_of(*symbol, linkage_name.empty() ? own.name : linkage_name);
      // A symbol is only the linker's name for it, unless it demangles in full. Some languages qualify it with dots.
      const std::string_view linked = without_clone_suffix(function.name);
      if (!own.name.empty() && !linkage_name.ends_with('.' + entries_.own_name(range->value)) &&
          linked == demangle(linkage_name))
        function.name = own.name + function.name.substr(linked.size());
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
    const std::string linkage_name = linkage_name_of(entry);
    function.name = demangle(linkage_name);
    if (function.name == linkage_name) {
      function.name = entries_.qualified_name(entry);
      if (involves_unnamed_type(function.name)) function.start = entries_.first_declaration(entry).getOffset();
    } else if (is_legacy_rust(linkage_name) && !function.name.ends_with('>')) {
      const std::string own_name = entries_.own_name(entry);
      function.name += own_name.substr(std::min(own_name.find('<'), own_name.size()));
    }
    std::tie(function.file, function.line) = entries_.declaration(entry);
    // Units spell the path of one header in different ways.
    function.key = fmt::format("{}:{}:{}", file_name_of(function.file.path), function.line, function.start);
    return function;
  }

  std::uint64_t base_;
  DwarfEntries entries_;
  DwarfUnits units_;
  std::shared_ptr<const SymbolTable> symbols_;
  std::unordered_map<const llvm::DWARFDebugInfoEntry*, FoundFunction> functions_;
  llvm::DWARFDie indexed_function_;  // addresses are asked for in order
  RangeIndex<llvm::DWARFDie> inlined_calls_;
};

}  // namespace

std::unique_ptr<NameSource> read_dwarf(DwarfFiles files, std::shared_ptr<const SymbolTable> symbols) {
  auto names = std::make_unique<DwarfNames>(std::move(files), std::move(symbols));
  return names->empty() ? nullptr : std::move(names);
}

}  // namespace prof
