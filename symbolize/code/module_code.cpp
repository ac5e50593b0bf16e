#include "symbolize/code/module_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/byte_reader.h"
#include "symbolize/image/pe_image.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;

constexpr std::string_view plt_suffix = "@plt";
constexpr std::size_t relocation_size = 24;  // of Elf64_Rela, and so the widest stride of a table of pointers
constexpr std::uint64_t function_alignment = 16;

bool has_any_in(const std::set<std::uint64_t>& addresses, AddressRange range) {
  const auto first = addresses.lower_bound(range.start);
  return first != addresses.end() && range.contains(*first);
}

// Data among the code puts a sweep out of step, or ends it. A branch then leads to where it found no instruction.
std::vector<Instruction> with_hidden_code(std::vector<Instruction> code, AddressRange range, const Image& image,
                                          const Disassembler& disassembler) {
  const auto swept = static_cast<std::ptrdiff_t>(code.size());
  std::set<std::uint64_t> added;
  const auto is_new = [&](std::uint64_t address) {
    return range.contains(address) &&
           !std::ranges::binary_search(code.begin(), code.begin() + swept, address, {}, &Instruction::address) &&
           added.insert(address).second;
  };
  for (std::size_t index = 0; index < code.size(); ++index) {
    for (std::uint64_t address = code[index].target.value_or(range.end); is_new(address); address = code.back().end()) {
      const auto next = disassembler.decode(image.bytes_at(address).substr(0, range.end - address), address);
      if (!next) break;
      code.push_back(*next);
    }
  }
  return code;
}

}  // namespace

bool is_cold_part(const std::string& name) {
  return name.find(".cold") != std::string::npos || name.ends_with("[separated code]");
}

ModuleCode::ModuleCode(const Image& image, const ModuleSymbols& symbols, const std::vector<UnwoundCode>& unwound,
                       std::string_view module_name, const std::atomic<bool>* is_cancelled)
    : image_(image), is_cancelled_(is_cancelled) {
  add_symbols(symbols);
  std::map<std::uint64_t, std::uint64_t> named_ends;
  for (const Symbol* symbol : symbols_)
    named_ends[symbol->start] = std::max(named_ends[symbol->start], symbol->start + symbol->size);

  std::vector<UnwoundCode> unnamed;
  for (const UnwoundCode& code : unwound) {
    landing_pads_.insert(code.landing_pads.begin(), code.landing_pads.end());
    const auto after = named_ends.upper_bound(code.range.start);
    if (after != named_ends.begin() && code.range.start < std::prev(after)->second) continue;
    add_code(code.range);
    unnamed.push_back(code);
  }
  std::vector<AddressRange> listed;
  listed.reserve(named_ends.size() + unnamed.size());
  for (const auto& [start, end] : named_ends) listed.push_back({start, end});
  for (const UnwoundCode& code : unnamed) listed.push_back(code.range);
  add_references_of_unlisted_code(std::move(listed));
  find_pointers();
  add_unnamed(unnamed, module_name);
}

void ModuleCode::add_symbols(const ModuleSymbols& symbols) {
  std::map<std::string_view, const Symbol*> by_name;
  for (const Symbol& symbol : symbols.symbols) {
    const bool has_own_code = symbol.size > 0 && !symbol.is_label && !image_.bytes_at(symbol.start).empty();
    if (!has_own_code || symbol.name.ends_with(plt_suffix)) continue;
    const AddressRange range = AddressRange::sized(symbol.start, symbol.size);
    symbols_.push_back(&symbol);
    if (is_cold_part(symbol.name)) {
      split_parts_.emplace(symbol.start, range);
    } else {
      functions_.emplace(symbol.start, &symbol);
      by_name.emplace(symbol.name, &symbol);
    }
    add_code(range);
  }
  for (const Symbol* outer : symbols_) {
    const AddressRange range = AddressRange::sized(outer->start, outer->size);
    for (auto inner = starts_.upper_bound(range.start); inner != starts_.end() && range.contains(*inner); ++inner)
      enclosing_.emplace(*inner, range);
  }
  for (const Symbol& symbol : symbols.symbols) {
    if (symbol.name == "__cxa_end_catch" || symbol.name == "__cxa_end_catch@plt")
      end_catch_entries_.insert(symbol.start);
    if (!symbol.name.ends_with(plt_suffix)) continue;
    const auto own = by_name.find(std::string_view(symbol.name).substr(0, symbol.name.size() - plt_suffix.size()));
    if (own != by_name.end()) functions_.emplace(symbol.start, own->second);
  }
}

void ModuleCode::add_code(AddressRange range) {
  if (is_cancelled_ && *is_cancelled_) throw Error("planning was cancelled");
  starts_.insert(range.start);
  extent_ = {std::min(extent_.start, range.start), std::max(extent_.end, range.end)};
  for (const Instruction& instruction : with_hidden_code(sweep(range), range, image_, disassembler_)) {
    add_references(instruction);
  }
}

void ModuleCode::add_references(const Instruction& instruction) {
  if (instruction.data) data_references_.insert(*instruction.data);
  if (instruction.absolute && image_.has_fixed_addresses()) absolute_references_.insert(*instruction.absolute);
  if (!instruction.target) return;
  Arrivals& arrivals = branch_targets_[*instruction.target];
  arrivals.by_call = arrivals.by_call || instruction.flow == Flow::Call;
  arrivals.by_jump = arrivals.by_jump || instruction.flow == Flow::Jump;
  arrivals.by_condition = arrivals.by_condition || instruction.flow == Flow::Branch;
}

// No table lists all of a 32-bit PE file's code, so a part that jumps back into its function can be anywhere. Data that
// is taken for such a jump costs only a hook.
void ModuleCode::add_references_of_unlisted_code(std::vector<AddressRange> listed) {
  const auto* pe = dynamic_cast<const PeImage*>(&image_);
  if (!pe || !pe->arch().is_32_bit()) return;
  std::ranges::sort(listed, {}, &AddressRange::start);
  for (const PeImage::Section& section : pe->sections()) {
    auto next = listed.begin();
    for (std::uint64_t at = section.start; section.is_code && at < section.end();) {
      if (is_cancelled_ && *is_cancelled_) throw Error("planning was cancelled");
      if (next != listed.end() && next->start <= at) {
        at = std::max(at, next++->end);
      } else if (const std::optional<Instruction> instruction = disassembler_.decode(image_.bytes_at(at), at)) {
        add_references(*instruction);
        at = instruction->end();
      } else {
        ++at;
      }
    }
  }
}

// Unwind tables list cold parts and exception handlers as they do functions. Only a function is called, or has its
// address taken; one that is reached by tail jumps alone is told from a cold part by its alignment.
bool ModuleCode::is_function(const UnwoundCode& code) const {
  const std::uint64_t start = code.range.start;
  const auto found = branch_targets_.find(start);
  const Arrivals arrivals = found == branch_targets_.end() ? Arrivals{} : found->second;
  if (code.starts_in_frame) return false;
  if (arrivals.by_call) return true;
  if (arrivals.by_condition) return false;
  return pointers_.contains(start) || data_references_.contains(start) || absolute_references_.contains(start) ||
         (arrivals.by_jump && start % function_alignment == 0);
}

void ModuleCode::add_unnamed(const std::vector<UnwoundCode>& unwound, std::string_view module_name) {
  for (const UnwoundCode& code : unwound) {
    if (code.part_of) {
      chained_parts_.emplace(*code.part_of, code.range);
    } else if (is_function(code)) {
      const Symbol& function =
          unnamed_.emplace_back(Symbol{.name = fmt::format("{}+{:#x}", module_name, code.range.start),
                                       .start = code.range.start,
                                       .size = code.range.size(),
                                       .is_label = true});
      symbols_.push_back(&function);
      functions_.emplace(function.start, &function);
    } else {
      split_parts_.emplace(code.range.start, code.range);
    }
  }
}

// Each format keeps a relocated address whole and aligned, either in place or in its table of relocations.
void ModuleCode::find_pointers() {
  const Arch& arch = image_.arch();
  const std::size_t widest_stride = arch.is_32_bit() ? arch.word_size : relocation_size;
  for (const std::string_view section : image_.data_sections()) {
    std::optional<std::size_t> last_left;
    std::uint64_t last = 0;
    for (ByteReader in(section); in.remaining() >= arch.word_size;) {
      const std::uint64_t word = arch.is_32_bit() ? in.fixed<std::uint32_t>() : in.fixed<std::uint64_t>();
      const std::uint64_t address = word - image_.dwarf_base();
      if (!extent_.contains(address)) continue;
      pointers_.insert(address);
      if (last_left && *last_left - in.remaining() <= widest_stride)
        neighbours_.insert({{address, last}, {last, address}});
      last_left = in.remaining();
      last = address;
    }
  }
}

std::vector<Instruction> ModuleCode::sweep(AddressRange range) const {
  return disassembler_.decode_all(image_.bytes_at(range.start).substr(0, range.size()), range.start);
}

const Symbol* ModuleCode::function_at(std::uint64_t address) const {
  const auto function = functions_.find(address);
  return function == functions_.end() ? nullptr : function->second;
}

std::span<const std::uint64_t> ModuleCode::relocations_in(const Instruction& instruction) const {
  return {std::ranges::lower_bound(relocations_, instruction.address),
          std::ranges::lower_bound(relocations_, instruction.end())};
}

bool ModuleCode::is_inside_instruction(std::uint64_t address) const {
  const auto covers_it = [&](const Instruction& instruction) {
    return instruction.address < address && address < instruction.end();
  };
  const auto [first, end] = enclosing_.equal_range(address);
  return std::any_of(first, end,
                     [&](const auto& outer) { return std::ranges::any_of(sweep(outer.second), covers_it); });
}

bool ModuleCode::is_relocated_late(const Instruction& instruction) const {
  const auto first = std::ranges::lower_bound(late_relocations_, instruction.address);
  return first != late_relocations_.end() && *first < instruction.end();
}

bool ModuleCode::refers_to(AddressRange range) const {
  const auto branch = branch_targets_.lower_bound(range.start);
  return (branch != branch_targets_.end() && range.contains(branch->first)) || has_any_in(data_references_, range) ||
         has_any_in(absolute_references_, range) || has_any_in(starts_, range) || has_any_in(landing_pads_, range);
}

std::string_view ModuleCode::padding_at(std::uint64_t address) const {
  // Compilers align the targets of jumps to 8 bytes where 16 would take too many.
  constexpr std::uint64_t least_alignment = 8;
  // Padding up to a cache line can be a run of nops that straddle each of the boundaries before it.
  constexpr std::uint64_t cache_line = 64;
  if (address % function_alignment == 0) return {};
  const std::string_view bytes = image_.bytes_at(address).substr(0, -address % cache_line);
  std::size_t size = 0;
  for (const Instruction& instruction : disassembler_.decode_all(bytes, address)) {
    if (!is_filler(instruction) || refers_to({instruction.address, instruction.end()}) ||
        is_pointed_to(instruction.address))
      break;
    if (instruction.end() % least_alignment == 0 || starts_.contains(instruction.end()))
      size = instruction.end() - address;
    if (instruction.end() % function_alignment == 0) break;
  }
  return bytes.substr(0, size);
}

}  // namespace prof
