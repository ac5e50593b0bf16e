#include "symbolize/code/module_code.h"

#include <algorithm>
#include <cstring>

#include "core/base/text/function_name.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Addresses = std::set<std::uint64_t>;

constexpr std::string_view plt_suffix = "@plt";
constexpr std::size_t relocation_size = 24;  // of Elf64_Rela, and so the widest stride of a table of pointers

template <class Word>
Word word_at(std::string_view bytes, std::size_t offset) {
  Word word{};
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

bool has_any_in(const Addresses& addresses, AddressRange range) {
  const auto first = addresses.lower_bound(range.start);
  return first != addresses.end() && range.contains(*first);
}

AddressRange extent_of(const Symbol& symbol) { return AddressRange::sized(symbol.start, symbol.size); }

// One through a fixed slot, such as the GOT's, is a tail call.
bool is_computed_jump(const Instruction& instruction) {
  return instruction.flow == Flow::Jump && !instruction.target && !instruction.data;
}

// A loop can lead back only to code after this, or the stack would grow at each turn.
std::uint64_t end_of_prolog(const std::vector<Instruction>& code) {
  using enum Instruction::Operation;
  std::uint64_t end = code.front().address;
  for (const Instruction& instruction : code) {
    if (instruction.flow != Flow::Next) break;
    if (instruction.operation == Push || instruction.destination == Instruction::Register::Rsp) end = instruction.end();
  }
  return end;
}

}  // namespace

bool FunctionCode::contains(std::uint64_t address) const {
  return std::ranges::any_of(parts, [&](const AddressRange& part) { return part.contains(address); });
}

bool is_cold_part(const std::string& name) {
  return name.find(".cold") != std::string::npos || name.ends_with("[separated code]");
}

// Follows one function's branches and jump tables. A doubt goes both ways: a place that a jump might lead to is an
// indirect target, but is taken for code only if that is sure.
class ModuleCode::Tracer {
 public:
  Tracer(const ModuleCode& module, const Symbol& function) : module_(module), entry_(function.start) {
    add_part(function);
    // Static functions of different files can share a name, so a cold part counts only if this one jumps to it.
    for (auto [part, end] = module.cold_parts_.equal_range(without_clone_suffix(function.name)); part != end; ++part) {
      if (has_any_in(swept_targets_, extent_of(*part->second))) add_part(*part->second);
    }
  }

  FunctionCode trace() && {
    follow(entry_);
    for (const std::uint64_t address : catch_ends_) follow(address);
    if (std::ranges::any_of(reached_, [](const auto& entry) { return is_computed_jump(entry.second); }))
      follow_computed_jumps();
    code_.instructions = in_order();
    return std::move(code_);
  }

 private:
  void add_part(const Symbol& symbol) {
    code_.parts.push_back(extent_of(symbol));
    for (const Instruction& instruction : module_.sweep(symbol)) {
      swept_starts_.insert(instruction.address);
      if (instruction.target && module_.end_catch_entries_.contains(*instruction.target))
        catch_ends_.push_back(instruction.address);
      if (instruction.target && instruction.flow != Flow::Call) swept_targets_.insert(*instruction.target);
    }
  }

  std::optional<Instruction> decode(std::uint64_t address) const {
    const auto part = std::ranges::find_if(code_.parts, [&](const AddressRange& own) { return own.contains(address); });
    if (part == code_.parts.end()) return std::nullopt;
    return module_.disassembler_.decode(module_.image_.bytes_at(address).substr(0, part->end - address), address);
  }

  void follow(std::uint64_t start) {
    for (std::vector<std::uint64_t> pending{start}; !pending.empty();) {
      const std::uint64_t address = pending.back();
      pending.pop_back();
      const std::optional<Instruction> next = reached_.contains(address) ? std::nullopt : decode(address);
      if (!next) continue;
      reached_.emplace(address, *next);
      if (next->data) unread_data_.push_back(*next->data);
      if (next->target && next->flow != Flow::Call) pending.push_back(*next->target);
      // A call need not return, and data can come right after one that does not.
      const bool goes_on = next->flow == Flow::Next || next->flow == Flow::Branch ||
                           (next->flow == Flow::Call && !module_.data_references_.contains(next->end()));
      if (goes_on) pending.push_back(next->end());
    }
  }

  void add_target(std::uint64_t target, bool is_surely_code) {
    code_.indirect_targets.insert(target);
    if (is_surely_code && swept_starts_.contains(target)) follow(target);
  }

  void follow_computed_jumps() {
    const std::vector<Instruction> first_code = in_order();
    const std::uint64_t first_label = end_of_prolog(first_code);
    follow_pointers(first_label);
    if (module_.image_.dwarf_base() != 0) add_rva_table_entries();

    bool takes_label_address = false;
    while (!unread_data_.empty()) {
      const std::uint64_t data = unread_data_.back();
      unread_data_.pop_back();
      if (!follow_offset_table(data) && data != entry_ && code_.contains(data)) takes_label_address = true;
    }
    // It can add anything to that address, as `goto *(&&first + offsets[n])` does.
    for (const std::uint64_t start : swept_starts_) {
      if (takes_label_address && start >= first_label) code_.indirect_targets.insert(start);
    }
  }

  // The tables of a computed goto, and of a switch in code that is not position-independent.
  void follow_pointers(std::uint64_t first_label) {
    const Addresses& pointers = module_.pointers_;
    for (const AddressRange& part : code_.parts) {
      for (auto at = pointers.lower_bound(part.start); at != pointers.end() && part.contains(*at); ++at) {
        if (*at != entry_ && swept_starts_.contains(*at)) add_target(*at, !module_.data_references_.contains(*at));
      }
    }
    // A pointer to the entry is a label, and not the function's address, if it is in a table with the other labels.
    for (auto [at, end] = module_.neighbours_.equal_range(entry_); at != end && first_label == entry_; ++at) {
      if (code_.indirect_targets.contains(at->second)) code_.indirect_targets.insert(entry_);
    }
  }

  // MSVC keeps a switch's RVAs at the end of the function, and no instruction takes their address.
  void add_rva_table_entries() {
    constexpr std::uint64_t size = sizeof(std::uint32_t);
    const AddressRange own = code_.parts.front();
    const std::string_view bytes = module_.image_.bytes_at(own.start).substr(0, own.size());
    for (std::size_t offset = -own.start % size; offset + size <= bytes.size(); offset += size) {
      if (const auto rva = word_at<std::uint32_t>(bytes, offset); swept_starts_.contains(rva)) add_target(rva, false);
    }
  }

  // GCC's and clang's switch has 32-bit offsets from its table's start. False if there is no such table there.
  bool follow_offset_table(std::uint64_t table) {
    constexpr std::uint64_t size = sizeof(std::int32_t);
    std::string_view bytes = module_.image_.bytes_at(table);
    if (const auto next = module_.data_references_.upper_bound(table); next != module_.data_references_.end())
      bytes = bytes.substr(0, *next - table);
    std::size_t offset = 0;
    for (; offset + size <= bytes.size(); offset += size) {
      const std::uint64_t target = table + word_at<std::int32_t>(bytes, offset);
      if (!code_.contains(target)) break;
      // Small numbers in a table of data would point into that table.
      add_target(target, target < table || !code_.contains(table));
    }
    return offset > 0;
  }

  std::vector<Instruction> in_order() const {
    std::vector<Instruction> all;
    for (const AddressRange& part : code_.parts) {
      for (auto at = reached_.lower_bound(part.start); at != reached_.end() && part.contains(at->first); ++at)
        all.push_back(at->second);
    }
    return all;
  }

  const ModuleCode& module_;
  std::uint64_t entry_;
  FunctionCode code_;
  // By decoding each part from its start to its end, which takes any data for instructions.
  Addresses swept_starts_;
  Addresses swept_targets_;
  std::vector<std::uint64_t> catch_ends_;  // every C++ catch block that completes calls __cxa_end_catch
  std::map<std::uint64_t, Instruction> reached_;
  std::vector<std::uint64_t> unread_data_;  // that reached instructions refer to
};

ModuleCode::ModuleCode(const Image& image, const ModuleSymbols& symbols) : image_(image) {
  std::map<std::string_view, const Symbol*> by_name;
  for (const Symbol& symbol : symbols.symbols) {
    const bool has_own_code = symbol.size > 0 && !symbol.is_label && !image.bytes_at(symbol.start).empty();
    if (!has_own_code || symbol.name.ends_with(plt_suffix)) continue;
    symbols_.push_back(&symbol);
    if (is_cold_part(symbol.name)) {
      cold_parts_.emplace(without_clone_suffix(symbol.name), &symbol);
    } else {
      functions_.emplace(symbol.start, &symbol);
      by_name.emplace(symbol.name, &symbol);
    }
    for (const Instruction& instruction : sweep(symbol)) {
      if (instruction.target) branch_targets_.insert(*instruction.target);
      if (instruction.data) data_references_.insert(*instruction.data);
    }
  }
  for (const Symbol& symbol : symbols.symbols) {
    if (symbol.name == "__cxa_end_catch" || symbol.name == "__cxa_end_catch@plt")
      end_catch_entries_.insert(symbol.start);
    if (!symbol.name.ends_with(plt_suffix)) continue;
    const auto own = by_name.find(std::string_view(symbol.name).substr(0, symbol.name.size() - plt_suffix.size()));
    if (own != by_name.end()) functions_.emplace(symbol.start, own->second);
  }
  find_pointers();
}

// Each format keeps a relocated address whole and aligned, either in place or in its table of relocations.
void ModuleCode::find_pointers() {
  AddressRange code{~std::uint64_t{0}, 0};
  for (const Symbol* symbol : symbols_)
    code = {std::min(code.start, symbol->start), std::max(code.end, symbol->start + symbol->size)};
  constexpr std::size_t size = sizeof(std::uint64_t);
  for (const std::string_view section : image_.data_sections()) {
    std::optional<std::size_t> last_offset;
    std::uint64_t last = 0;
    for (std::size_t offset = 0; offset + size <= section.size(); offset += size) {
      const std::uint64_t address = word_at<std::uint64_t>(section, offset) - image_.dwarf_base();
      if (address < code.start || address >= code.end) continue;
      pointers_.insert(address);
      if (last_offset && offset - *last_offset <= relocation_size)
        neighbours_.insert({{address, last}, {last, address}});
      last_offset = offset;
      last = address;
    }
  }
}

std::vector<Instruction> ModuleCode::sweep(const Symbol& symbol) const {
  return disassembler_.decode_all(image_.bytes_at(symbol.start).substr(0, symbol.size), symbol.start);
}

const Symbol* ModuleCode::function_at(std::uint64_t address) const {
  const auto function = functions_.find(address);
  return function == functions_.end() ? nullptr : function->second;
}

bool ModuleCode::refers_to(AddressRange range) const {
  return has_any_in(branch_targets_, range) || has_any_in(data_references_, range);
}

FunctionCode ModuleCode::code_of(const Symbol& function) const { return Tracer(*this, function).trace(); }

}  // namespace prof
