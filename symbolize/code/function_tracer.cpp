#include <algorithm>
#include <utility>

#include "core/base/byte_reader.h"
#include "symbolize/code/module_code.h"

namespace prof {
namespace {

using Flow = Instruction::Flow;
using Addresses = std::set<std::uint64_t>;

template <class Word>
Word word_at(std::string_view bytes, std::size_t offset) {
  return ByteReader(bytes.substr(offset)).fixed<Word>();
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

// Follows one function's branches and jump tables. A doubt goes both ways: a place that a jump might lead to is an
// indirect target, but is taken for code only if that is sure.
class ModuleCode::Tracer {
 public:
  Tracer(const ModuleCode& module, const Symbol& function) : module_(module), entry_(function.start) {
    add_part(AddressRange::sized(function.start, function.size));
    for (auto [part, end] = module.chained_parts_.equal_range(entry_); part != end; ++part) add_part(part->second);
    for (const std::uint64_t target : Addresses(swept_targets_)) {
      const auto after = module.split_parts_.upper_bound(target);
      if (after != module.split_parts_.begin() && std::prev(after)->second.contains(target))
        add_part(std::prev(after)->second);
    }
  }

  FunctionCode trace() && {
    follow(entry_);
    for (const std::uint64_t address : catch_ends_) follow(address);
    for (const AddressRange& part : code_.parts) {
      const Addresses& pads = module_.landing_pads_;
      for (auto pad = pads.lower_bound(part.start); pad != pads.end() && part.contains(*pad); ++pad) follow(*pad);
    }
    if (std::ranges::any_of(reached_, [](const auto& entry) { return is_computed_jump(entry.second); }))
      follow_computed_jumps();
    code_.instructions = in_order();
    code_.has_unreached_code = std::ranges::any_of(
        swept_code_, [&](std::uint64_t address) { return !reached_.contains(address) && address < tables_start_; });
    return std::move(code_);
  }

 private:
  void add_part(AddressRange part) {
    if (std::ranges::any_of(code_.parts, [&](const AddressRange& own) { return own.overlaps(part); })) return;
    code_.parts.push_back(part);
    for (const Instruction& instruction : module_.sweep(part)) {
      swept_starts_.insert(instruction.address);
      if (!is_filler(instruction)) swept_code_.push_back(instruction.address);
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
    if (module_.image_.dwarf_base() != 0) follow_rva_tables();
    if (module_.global_offset_table_ != 0) follow_got_tables();

    bool takes_label_address = std::ranges::any_of(first_code, [&](const Instruction& instruction) {
      return instruction.absolute && module_.image_.has_fixed_addresses() && instruction.absolute != entry_ &&
             code_.contains(*instruction.absolute) && *instruction.absolute < tables_start_;
    });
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

  // MSVC keeps a switch's RVAs at the end of the function or just after it. No instruction takes their address, but one
  // has the table's own RVA for a displacement. In 32-bit code, all those are whole addresses.
  void follow_rva_tables() {
    constexpr std::uint64_t size = sizeof(std::uint32_t);
    const std::uint64_t base = module_.image_.arch().is_32_bit() ? module_.image_.dwarf_base() : 0;
    std::map<std::uint64_t, std::uint64_t> entries;  // by where they are
    for (const AddressRange& part : code_.parts) {
      const auto next = module_.starts_.lower_bound(part.end);
      const std::uint64_t end = next == module_.starts_.end() ? part.end : *next;
      const std::string_view bytes = module_.image_.bytes_at(part.start).substr(0, end - part.start);
      for (std::size_t offset = -part.start % size; offset + size <= bytes.size(); offset += size) {
        if (const std::uint64_t rva = word_at<std::uint32_t>(bytes, offset) - base; swept_starts_.contains(rva))
          entries[part.start + offset] = rva;
      }
    }
    for (const auto& [place, target] : entries) add_target(target, false);

    // A case can have a switch of its own.
    for (std::size_t known = 0; !entries.empty() && std::exchange(known, reached_.size()) != reached_.size();) {
      for (const Instruction& instruction : in_order()) {
        if (instruction.bytes.size() <= size) continue;
        std::uint64_t place = word_at<std::uint32_t>(instruction.bytes, instruction.bytes.size() - size) - base;
        if (entries.contains(place)) tables_start_ = std::min(tables_start_, place);
        for (; const auto entry = entries.extract(place); place += size) add_target(entry.mapped(), true);
      }
    }
  }

  // In 32-bit position-independent code, both a switch's table and its entries count from the global offset table.
  void follow_got_tables() {
    const std::uint64_t origin = module_.global_offset_table_;
    for (std::size_t known = 0; std::exchange(known, reached_.size()) != reached_.size();) {
      for (const Instruction& instruction : in_order()) {
        if (!instruction.displacement) continue;
        for (ByteReader in(module_.image_.bytes_at(origin + *instruction.displacement));
             in.remaining() >= sizeof(std::int32_t);) {
          const std::uint64_t target = origin + in.fixed<std::int32_t>();
          if (!swept_starts_.contains(target)) break;
          add_target(target, true);
        }
      }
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
    if (offset > 0 && code_.contains(table)) tables_start_ = std::min(tables_start_, table);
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
  std::vector<std::uint64_t> swept_code_;           // without padding
  std::uint64_t tables_start_ = ~std::uint64_t{0};  // of those that are among its code, at its end
  std::vector<std::uint64_t> catch_ends_;           // every C++ catch block that completes calls __cxa_end_catch
  std::map<std::uint64_t, Instruction> reached_;
  std::vector<std::uint64_t> unread_data_;  // that reached instructions refer to
};

FunctionCode ModuleCode::code_of(const Symbol& function) const { return Tracer(*this, function).trace(); }

}  // namespace prof
