#include "symbolize/unwind/pdata/function_table.h"

#include <algorithm>

#include "core/base/byte_reader.h"

namespace prof {
namespace {

constexpr std::size_t longest_chain = 32;  // Windows gives up there too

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

  for (const PeImage::Section& section : image.sections()) {
    const auto has_its_record_here = [&](const FunctionEntry& entry) { return section.contains(entry.unwind_info); };
    if (section.is_code || std::ranges::any_of(entries_, has_its_record_here)) {
      sections_.push_back({section.start, std::string(section.bytes), section.is_code});
    }
  }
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
  UnwindChain chain;
  for (std::optional<FunctionEntry> part = entry; part; part = chain.links.back().chained) {
    if (chain.links.size() == longest_chain) throw Error("a chain of unwind records does not end");
    chain.links.push_back(read_info(part->unwind_info));
    chain.function_start = part->begin;
  }
  return chain;
}

UnwindInfo FunctionTable::read_info(std::uint32_t address) const {
  // An odd address stands for a record that only chains: it leads straight to the other entry.
  const bool is_indirect = address & 1U;
  const CopiedSection* section = section_at(address & ~1U);
  if (!section) throw Error("an unwind record is outside the file");
  const std::string_view bytes = std::string_view(section->bytes).substr((address & ~1U) - section->start);
  return is_indirect ? UnwindInfo{.chained = ByteReader(bytes).fixed<FunctionEntry>()} : parse_unwind_info(bytes);
}

const FunctionTable::CopiedSection* FunctionTable::section_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(
      sections_, [&](const CopiedSection& section) { return address - section.start < section.bytes.size(); });
  return found == sections_.end() ? nullptr : &*found;
}

std::string_view FunctionTable::code_at(std::uint64_t address) const {
  const CopiedSection* section = section_at(address);
  if (!section || !section->is_code) return {};
  return std::string_view(section->bytes).substr(address - section->start);
}

std::string_view FunctionTable::code_before(std::uint64_t address) const {
  const CopiedSection* section = section_at(address - 1);
  if (!section || !section->is_code) return {};
  return std::string_view(section->bytes).substr(0, address - section->start);
}

}  // namespace prof
