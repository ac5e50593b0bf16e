#include "symbolize/unwind/pdata/function_table.h"

#include <algorithm>

#include "core/base/byte_reader.h"

namespace prof {
namespace {

constexpr std::size_t longest_chain = 32;  // Windows gives up there too
// Set in the address of a record that only chains. The address then leads straight to the other entry.
constexpr std::uint32_t indirect_bit = 1;

}  // namespace

FunctionTable::FunctionTable(const PeImage& image) {
  for (ByteReader in(image.exception_table()); in.remaining() >= sizeof(FunctionEntry);) {
    const auto entry = in.fixed<FunctionEntry>();
    const PeImage::Section* section = image.section_at(entry.begin);
    if (section && section->is_code && entry.begin < entry.end && entry.end <= section->end()) {
      entries_.push_back(entry);
    }
  }
  std::ranges::sort(entries_, {}, &FunctionEntry::begin);

  for (const PeImage::Section& section : image.sections()) copy_records_in(section);
}

void FunctionTable::copy_records_in(const PeImage::Section& section) {
  std::uint64_t first = section.end();
  std::uint64_t last = section.start;
  for (const FunctionEntry& entry : entries_) {
    if (!section.contains(entry.unwind_info)) continue;
    first = std::min<std::uint64_t>(first, entry.unwind_info & ~indirect_bit);
    last = std::max<std::uint64_t>(last, entry.unwind_info);
  }
  if (first == section.end()) return;
  // A chain can lead to a record that no entry names, so a data section is copied whole. A linker can also be told to
  // merge the records into the code, which is far larger than they are.
  if (!section.is_code || first < section.start) first = section.start;
  const std::uint64_t size = section.is_code ? last - first + longest_unwind_record : section.bytes.size();
  records_.push_back({first, std::string(section.bytes.substr(first - section.start, size))});
}

const FunctionEntry* FunctionTable::find(std::uint64_t address) const {
  // LLVM puts a chained entry inside the range of its parent, which goes on after it.
  auto entry = std::ranges::upper_bound(entries_, address, {}, &FunctionEntry::begin);
  for (std::size_t looked = 0; entry != entries_.begin() && looked < longest_chain; ++looked) {
    if (address < (--entry)->end) return &*entry;
  }
  return nullptr;
}

UnwindChain FunctionTable::chain_of(const FunctionEntry& entry) const {
  return read_chain(entry, [&](std::uint64_t start) {
    const auto copy = std::ranges::find_if(
        records_, [&](const CopiedRange& range) { return start - range.start < range.bytes.size(); });
    if (copy == records_.end()) throw Error("an unwind record is outside the file");
    return copy->bytes.substr(start - copy->start, longest_unwind_record);
  });
}

UnwindChain read_chain(const FunctionEntry& entry, const std::function<std::string(std::uint32_t)>& read_record) {
  UnwindChain chain;
  for (std::optional<FunctionEntry> part = entry; part; part = chain.links.back().chained) {
    if (chain.links.size() == longest_chain) throw Error("a chain of unwind records does not end");
    const std::string bytes = read_record(part->unwind_info & ~indirect_bit);
    const bool is_indirect = (part->unwind_info & indirect_bit) != 0;
    chain.links.push_back(is_indirect ? UnwindInfo{.chained = ByteReader(bytes).fixed<FunctionEntry>()}
                                      : parse_unwind_info(bytes));
    chain.function_start = part->begin;
  }
  return chain;
}

}  // namespace prof
