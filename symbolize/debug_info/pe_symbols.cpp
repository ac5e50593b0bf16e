#include "symbolize/debug_info/pe_symbols.h"

#include <fmt/core.h>
#include <llvm/Object/COFF.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/address_range.h"
#include "symbolize/code/padding.h"
#include "symbolize/code/reachable.h"
#include "symbolize/code/unwound_code.h"
#include "symbolize/debug_info/demangle.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/unwind/pdata/function_table.h"

namespace prof {
namespace {

constexpr std::size_t thunk_size = 5;  // jmp rel32

// An incremental link puts a jump to every function in one table, and exports those. The table opens the code, after
// one slot of padding. A run of jumps anywhere else is of functions that the compiler reduced to a tail call.
AddressRange thunk_table(const Disassembler& disassembler, const PeImage& image) {
  const auto is_jump = [&](std::uint64_t at) {
    const std::optional<Instruction> jump = disassembler.decode(image.bytes_at(at), at);
    return jump && jump->flow == Instruction::Flow::Jump && jump->target && jump->bytes.size() == thunk_size;
  };
  for (const PeImage::Section& section : image.sections()) {
    if (!section.is_code || !section.bytes.starts_with(std::string(thunk_size, padding_byte))) continue;
    AddressRange table{section.start + thunk_size, section.start + thunk_size};
    while (is_jump(table.end)) table.end += thunk_size;
    return table;
  }
  return {};
}

// Hand-written code can do a little before its .pdata entry begins, as OpenSSL's saves two registers in its caller's
// frame. This gives that entry, if the code at `start` runs straight into it.
const FunctionEntry* entry_after_preamble(const Disassembler& disassembler, std::string_view code, std::uint64_t start,
                                          const FunctionTable& table) {
  constexpr std::size_t longest_preamble = 64;
  const FunctionEntry* entry = code.size() <= longest_preamble ? table.find(start + code.size()) : nullptr;
  if (!entry) return nullptr;
  const std::vector<Instruction> preamble = disassembler.decode_all(code, start);
  const auto goes_on = [](const Instruction& instruction) { return instruction.flow == Instruction::Flow::Next; };
  return !preamble.empty() && preamble.back().end() == entry->begin && std::ranges::all_of(preamble, goes_on) ? entry
                                                                                                              : nullptr;
}

std::multimap<std::uint64_t, AddressRange> parts_by_function(const PeImage& image) {
  std::multimap<std::uint64_t, AddressRange> parts;
  for (const UnwoundCode& code : unwound_code(image))
    parts.emplace(code.part_of.value_or(code.range.start), code.range);
  return parts;
}

}  // namespace

SymbolEntries coff_symbols(const PeImage& image) {
  const auto& file = llvm::cast<llvm::object::COFFObjectFile>(image.object());
  SymbolEntries entries;
  for (const llvm::object::SymbolRef& reference : file.symbols()) {
    const llvm::object::COFFSymbolRef symbol = file.getCOFFSymbol(reference);
    const auto index = static_cast<std::size_t>(symbol.getSectionNumber() - 1);
    if (index >= image.sections().size() || !image.sections()[index].is_code) continue;
    const llvm::StringRef name = value_or_none(file.getSymbolName(symbol)).value_or("");
    const bool is_function = symbol.getComplexType() == llvm::COFF::IMAGE_SYM_DTYPE_FUNCTION;
    // The linker keeps its lists of constructors among the code.
    if ((!is_function && !symbol.isExternal()) || name.starts_with(".") || name.ends_with("TOR_LIST__")) continue;
    const int rank = is_function ? !symbol.isExternal() : SymbolTable::Entry::last_rank_of_own_code + 1;
    entries.push_back({image.arch().is_32_bit() ? undecorated_symbol(name) : name.str(),
                       image.sections()[index].start + symbol.getValue(), 0, rank});
  }
  return entries;
}

SymbolEntries export_symbols(const PeImage& image) {
  SymbolEntries entries;
  for (const PeImage::Export& function : image.exported_functions()) {
    if (function.name.empty()) continue;
    entries.push_back(
        {image.arch().is_32_bit() ? undecorated_export(function.name) : std::string(function.name), function.address});
  }
  return entries;
}

SymbolEntries bounded_by_code(SymbolEntries names, const PeImage& image) {
  const FunctionTable table(image);
  const Disassembler disassembler(image);
  const AddressRange thunks = thunk_table(disassembler, image);
  for (std::size_t index = 0, count = names.size(); index < count; ++index) {
    const auto first = disassembler.decode(image.bytes_at(names[index].start), names[index].start);
    if (!first || first->flow != Instruction::Flow::Jump || table.find(first->address)) continue;
    if (first->data && image.is_import_slot(*first->data)) names[index].kind = "import stub";
    if (!first->target || !thunks.contains(first->address)) continue;
    names.push_back({names[index].name, *first->target, 0, names[index].rank});
    names[index].kind = "thunk";
  }

  const std::multimap<std::uint64_t, AddressRange> parts = parts_by_function(image);
  std::set<std::uint64_t> starts;
  for (const SymbolTable::Entry& name : names) starts.insert(name.start);
  const std::set<std::uint64_t> named_starts = starts;
  for (const auto& [function, part] : parts) starts.insert(part.start);

  SymbolEntries bounded;
  for (SymbolTable::Entry& name : names) {
    const auto add = [&, entry = name.start](std::uint64_t start, std::uint64_t end) {
      bounded.push_back(name);
      bounded.back().start = start;
      bounded.back().size = end - start;
      bounded.back().entry = entry;
    };
    auto [part, end] = parts.equal_range(name.start);
    if (part == end && !table.find(name.start)) {
      const auto next = starts.upper_bound(name.start);
      const std::string_view code =
          image.bytes_at(name.start).substr(0, next == starts.end() ? std::string_view::npos : *next - name.start);
      const FunctionEntry* late = entry_after_preamble(disassembler, code, name.start, table);
      add(name.start,
          late && !named_starts.contains(late->begin) ? late->end : reachable_end(disassembler, code, name.start));
    }
    for (; part != end; ++part) add(part->second.start, part->second.end);
  }
  return bounded;
}

SymbolEntries bounded_by_next(SymbolEntries names, std::vector<std::uint64_t> bounds) {
  for (const SymbolTable::Entry& name : names) bounds.push_back(name.start);
  std::ranges::sort(bounds);
  for (SymbolTable::Entry& name : names) {
    const auto next = std::ranges::upper_bound(bounds, name.start);
    name.size = next == bounds.end() ? 0 : *next - name.start;
  }
  return names;
}

SymbolEntries gap_labels(const SymbolEntries& named, const PeImage& image, std::string_view module_name) {
  if (image.arch().is_32_bit()) return {};
  std::vector<std::pair<std::uint64_t, std::uint64_t>> covered;
  for (const SymbolTable::Entry& name : named) covered.emplace_back(name.start, name.start + name.size);
  const FunctionTable table(image);
  for (const FunctionEntry& entry : table.entries()) covered.emplace_back(entry.begin, entry.end);
  for (const PeImage::Section& section : image.sections()) covered.emplace_back(section.end(), section.end());
  std::ranges::sort(covered);

  SymbolEntries labels;
  for (const PeImage::Section& section : image.sections()) {
    std::uint64_t start = section.start;
    for (const auto& [end, after] : covered) {
      if (!section.is_code || end > section.end()) break;
      while (start < end && image.bytes_at(start).starts_with(padding_byte)) ++start;
      if (start < end) {
        labels.push_back({fmt::format("{}+{:#x}..{:#x}", module_name, start, end), start, end - start, 0, true});
      }
      start = std::max(start, after);
    }
  }
  return labels;
}

}  // namespace prof
