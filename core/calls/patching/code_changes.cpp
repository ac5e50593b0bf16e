#include "core/calls/patching/code_changes.h"

#include <algorithm>

#include "core/calls/patching/hook.h"

namespace prof {
namespace {

// Under a page, so that every page that a read spans is known to be mapped.
constexpr std::size_t longest_read_gap = 4000;

// Calls visit(first, end, span) for each run of places that are close together.
template <class RangeAt, class Visit>
void for_each_run(std::size_t count, std::size_t longest_gap, const RangeAt& range_at, const Visit& visit) {
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    AddressRange span = range_at(first);
    for (end = first + 1; end < count && range_at(end).start - span.end <= longest_gap; ++end)
      span.end = range_at(end).end;
    visit(first, end, span);
  }
}

bool write_each(TargetMemory& target, std::span<const CodeChange> changes) {
  bool has_written_all = true;
  const auto range_at = [&](std::size_t index) {
    return AddressRange::sized(changes[index].address, changes[index].bytes.size());
  };
  const auto write_run = [&](std::size_t first, std::size_t end, AddressRange span) {
    std::optional<std::string> bytes = end - first == 1 ? changes[first].bytes : target.read(span.start, span.size());
    for (std::size_t index = first; bytes && index < end; ++index)
      bytes->replace(changes[index].address - span.start, changes[index].bytes.size(), changes[index].bytes);
    has_written_all = has_written_all && bytes && target.write(span.start, *bytes);
  };
  for_each_run(changes.size(), target.longest_rewritten_gap(), range_at, write_run);
  return has_written_all;
}

}  // namespace

std::vector<std::string> read_each(TargetMemory& target, std::span<const AddressRange> ranges) {
  std::vector<std::string> all(ranges.size());
  const auto read_run = [&](std::size_t first, std::size_t end, AddressRange span) {
    const std::optional<std::string> bytes = target.read(span.start, span.size());
    for (std::size_t index = first; bytes && index < end; ++index)
      all[index] = bytes->substr(ranges[index].start - span.start, ranges[index].size());
  };
  for_each_run(ranges.size(), longest_read_gap, [&](std::size_t index) { return ranges[index]; }, read_run);
  return all;
}

bool write_jumps(TargetMemory& target, std::vector<CodeChange> jumps) {
  const auto others = std::ranges::stable_partition(jumps, &CodeChange::is_island);
  return write_each(target, {jumps.begin(), others.begin()}) && write_each(target, others);
}

bool write_originals(TargetMemory& target, std::vector<CodeChange> originals, const StoppedThreads& threads) {
  std::erase_if(originals, [&](const CodeChange& change) {
    return change.is_island &&
           threads.is_any_in(AddressRange::sized(change.address + change.bytes.size() - jump_size, 1));
  });
  const auto others = std::ranges::stable_partition(originals, &CodeChange::is_island);
  return write_each(target, others) && write_each(target, {originals.begin(), others.begin()});
}

}  // namespace prof
