#include "symbolize/unwind/generated/generated_function.h"

#include <algorithm>

#include "symbolize/code/encoding.h"
#include "symbolize/unwind/pdata/code_patterns.h"

namespace prof {
namespace {

constexpr std::uint64_t largest_function = 4 << 20;

// DYNAMIC_FUNCTION_TABLE, which Microsoft documents for debuggers.
struct RegisteredTable {
  std::uint64_t next;
  std::uint64_t previous;
  std::uint64_t entries;  // 0 if a callback makes them
  std::uint64_t time;
  std::uint64_t lowest;
  std::uint64_t highest;
  std::uint64_t base;
  std::array<std::uint64_t, 3> callback;
  std::uint32_t kind;
  std::uint32_t count;
};

std::vector<FunctionEntry> read_entries(RemoteMemory& memory, std::uint64_t address, std::uint64_t count) {
  const std::string bytes = memory.bytes(address, count * sizeof(FunctionEntry));
  std::vector<FunctionEntry> entries;
  for (ByteReader in(bytes); !in.at_end();) entries.push_back(in.fixed<FunctionEntry>());
  return entries;
}

}  // namespace

GeneratedFunction::GeneratedFunction(RemoteMemory& memory, AddressRange range, std::uint64_t base,
                                     const std::vector<FunctionEntry>& entries)
    : range_(range) {
  if (range.end <= range.start || range.size() > largest_function) throw Error("a function has an absurd size");
  code_ = memory.bytes(range.start, range.size());
  const auto read_record = [&](std::uint32_t rva) { return memory.bytes_up_to(base + rva, longest_unwind_record); };
  for (const FunctionEntry& entry : entries) {
    if (entry.begin < entry.end)
      parts_.push_back({{base + entry.begin, base + entry.end}, read_chain(entry, read_record)});
  }
}

GeneratedFunction GeneratedFunction::of_jitted_method(RemoteMemory& memory, AddressRange range,
                                                      std::uint64_t descriptor) {
  // In the runtime's RealCodeHeader, which the word before the code points to.
  constexpr std::uint64_t descriptor_offset = 24;
  constexpr std::uint64_t count_offset = 32;
  constexpr std::uint64_t entries_offset = 36;
  constexpr std::uint32_t most_funclets = 10'000;
  try {
    const std::uint64_t header = memory.word(range.start - sizeof(std::uint64_t));
    const auto count = memory.fixed<std::uint32_t>(header + count_offset);
    if (memory.word(header + descriptor_offset) == descriptor && count > 0 && count <= most_funclets) {
      const std::vector<FunctionEntry> entries = read_entries(memory, header + entries_offset, count);
      return {memory, range, range.start - entries.front().begin, entries};
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): this runtime keeps it elsewhere
  }
  return {memory, range, 0, {}};
}

std::optional<GeneratedFunction> GeneratedFunction::registered_at(RemoteMemory& memory, std::uint64_t list,
                                                                  std::uint64_t address) {
  constexpr int most_tables = 100'000;  // the list can change while it is read
  std::uint64_t link = memory.word(list);
  for (int count = 0; link != list && count < most_tables; ++count) {
    const auto table = memory.fixed<RegisteredTable>(link);
    link = table.next;
    if (table.entries == 0 || !AddressRange{table.lowest, table.highest}.contains(address)) continue;
    for (const FunctionEntry& entry : read_entries(memory, table.entries, table.count)) {
      const AddressRange range{table.base + entry.begin, table.base + entry.end};
      // V8 gives all of its code one entry, which says no more than that it keeps frame pointers.
      if (range.contains(address) && range.size() <= largest_function)
        return GeneratedFunction(memory, range, table.base, {entry});
    }
  }
  return std::nullopt;
}

bool GeneratedFunction::is_replaced(RemoteMemory& memory) const {
  constexpr std::uint64_t compared = 1024;
  return !code_.starts_with(memory.bytes_up_to(range_.start, std::min(range_.size(), compared)));
}

std::string_view GeneratedFunction::code_before(std::uint64_t address) const {
  const std::size_t end = address - range_.start;
  const std::size_t size = std::min(end, longest_call);
  return std::string_view(code_).substr(end - size, size);
}

std::optional<PdataRule> GeneratedFunction::rule_at(std::uint64_t address, bool is_return_address) const {
  const auto part = std::ranges::find_if(
      parts_, [&](const Part& candidate) { return candidate.range.contains(address - (is_return_address ? 1 : 0)); });
  if (part == parts_.end()) return std::nullopt;
  if (!is_return_address) {
    // The records describe only prologs, so an epilog is told by its code.
    const std::optional<EpilogTail> tail =
        match_epilog_tail(std::string_view(code_).substr(address - range_.start, longest_pattern), address);
    if (tail && (tail->exit == EpilogTail::Exit::Leaves ||
                 (tail->exit == EpilogTail::Exit::DirectJump && !range_.contains(tail->target))))
      return PdataRule::popping(tail->pops);
  }
  return PdataRule::undoing_prologs(part->chain, address - part->range.start);
}

}  // namespace prof
