#include "symbolize/debug_info/local_labels.h"

#include <algorithm>
#include <functional>
#include <set>

#include "symbolize/code/reachable.h"

namespace prof {
namespace {

using Entry = SymbolTable::Entry;

// NASM writes ".loop" as "kernel.loop", and a macro's label as "..@2.loop". OpenSSL's generator writes "L$loop", and
// MASM "$LN5" or "??0001".
bool is_spelt_as_local(const Entry& entry) {
  const std::string& name = entry.name;
  return entry.may_be_local_label && (name.find('.') != std::string::npos || name.starts_with("L$") ||
                                      name.starts_with('$') || name.starts_with("??"));
}

// The instructions that a function's code runs or branches into. Others can lie among them: hand-written code jumps
// into the middle of a later function.
std::set<std::uint64_t> entered_addresses(const Disassembler& disassembler, std::string_view code,
                                          std::uint64_t start) {
  using enum Instruction::Flow;
  const std::vector<Instruction> instructions =
      disassembler.decode_all(code.substr(0, reachable_end(disassembler, code, start) - start), start);
  std::set<std::uint64_t> entered{start};
  for (const Instruction& instruction : instructions) {
    if (instruction.target && instruction.flow != Call) entered.insert(*instruction.target);
  }
  for (const Instruction& instruction : instructions) {
    const bool goes_on = instruction.flow == Next || instruction.flow == Branch || instruction.flow == Call;
    if (goes_on && entered.contains(instruction.address)) entered.insert(instruction.end());
  }
  // A jump to beyond these is a tail call.
  entered.erase(entered.upper_bound(instructions.empty() ? start : instructions.back().address), entered.end());
  return entered;
}

}  // namespace

void drop_local_labels(std::vector<Entry>& entries, const Image* binary) {
  if (std::ranges::none_of(entries, &Entry::may_be_local_label)) return;
  std::erase_if(entries, is_spelt_as_local);
  std::ranges::stable_sort(entries, {},
                           [](const Entry& entry) { return std::pair(entry.start, entry.may_be_local_label); });
  if (!binary) return;

  const Disassembler disassembler(*binary);
  std::vector<Entry> kept;
  std::optional<std::set<std::uint64_t>> entered;  // by the last that was kept
  auto next_function = entries.begin();
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    if (entry->may_be_local_label && !kept.empty() && kept.back().start < entry->start) {
      next_function =
          std::find_if_not(std::max(entry, next_function), entries.end(), std::mem_fn(&Entry::may_be_local_label));
      const std::uint64_t start = kept.back().start;
      const std::uint64_t room = next_function == entries.end() ? std::string_view::npos : next_function->start - start;
      if (entry->start - start < kept.back().size) continue;
      if (!entered) entered = entered_addresses(disassembler, binary->bytes_at(start).substr(0, room), start);
      if (entered->contains(entry->start)) continue;
    }
    kept.push_back(*entry);
    entered.reset();
  }
  entries = std::move(kept);
}

}  // namespace prof
