#include "symbolize/image/dynamic_sections.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

#include "core/base/byte_reader.h"
#include "symbolize/image/elf_records.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

namespace elf = llvm::ELF;

// The last chain of the table ends at the last symbol, and the low bit of a hash marks the end of a chain.
std::uint64_t symbols_in_gnu_hash(std::string_view table, const Arch& arch) {
  struct Header {
    std::uint32_t buckets, first_hashed, filter_words, filter_shift;
  };
  ByteReader in(table);
  const auto header = in.fixed<Header>();
  in.bytes(std::size_t{header.filter_words} * arch.word_size);
  std::uint64_t last = 0;
  for (std::uint32_t left = header.buckets; left > 0; --left)
    last = std::max<std::uint64_t>(last, in.fixed<std::uint32_t>());
  if (last < header.first_hashed) return header.first_hashed;
  in.bytes((last - header.first_hashed) * sizeof(std::uint32_t));
  while ((in.fixed<std::uint32_t>() & 1U) == 0) ++last;
  return last + 1;
}

std::uint64_t symbols_in_hash(std::string_view table) {
  return ByteReader(from(table, sizeof(std::uint32_t))).fixed<std::uint32_t>();  // the number of chains
}

}  // namespace

std::map<std::int64_t, std::uint64_t> dynamic_tags(const ElfImage& image) {
  std::map<std::int64_t, std::uint64_t> tags;
  for (const ElfImage::Segment& segment : image.segments()) {
    if (segment.type != elf::PT_DYNAMIC) continue;
    const std::string_view table = from(image.file_bytes(), segment.file_offset).substr(0, segment.file_size);
    for (const elf::Elf64_Dyn& entry : read_elf_dynamic(table, image.arch())) {
      if (!tags.contains(elf::DT_NULL)) tags.emplace(entry.d_tag, entry.d_un.d_val);
    }
  }
  return tags;
}

std::vector<ElfImage::Section> dynamic_sections(const ElfImage& image) {
  std::map<std::int64_t, std::uint64_t> tags = dynamic_tags(image);
  std::vector<ElfImage::Section> sections;
  const auto add = [&](std::string_view name, std::int64_t tag, std::uint64_t size) {
    if (tags.contains(tag)) sections.push_back({name, tags[tag], size, image.bytes_at(tags[tag]).substr(0, size)});
  };
  if (!tags.contains(elf::DT_GNU_HASH) && !tags.contains(elf::DT_HASH)) return {};
  try {
    const std::uint64_t symbols = tags.contains(elf::DT_HASH)
                                      ? symbols_in_hash(image.bytes_at(tags[elf::DT_HASH]))
                                      : symbols_in_gnu_hash(image.bytes_at(tags[elf::DT_GNU_HASH]), image.arch());
    add(".dynsym", elf::DT_SYMTAB,
        symbols * (image.arch().is_32_bit() ? sizeof(elf::Elf32_Sym) : sizeof(elf::Elf64_Sym)));
    add(".gnu.version", elf::DT_VERSYM, symbols * sizeof(std::uint16_t));
    add(".dynstr", elf::DT_STRTAB, tags[elf::DT_STRSZ]);
    return sections;
  } catch (const Error&) {
    return {};  // the hash table is damaged
  }
}

}  // namespace prof
