#include "symbolize/runtime/loaded_exports.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/DJB.h>

#include <map>

#include "core/record/pe_exports.h"

namespace prof {
namespace {

namespace elf = llvm::ELF;

struct DynamicSection {
  std::uint64_t load_bias = 0;
  std::map<std::int64_t, std::uint64_t> values;  // by tag

  // glibc's loader adds the bias to these in place, and musl's does not.
  std::uint64_t address(std::int64_t tag) const {
    const auto entry = values.find(tag);
    if (entry == values.end()) throw Error("its dynamic section lacks a table");
    return entry->second < load_bias ? entry->second + load_bias : entry->second;
  }
};

std::optional<DynamicSection> read_dynamic_section(RemoteMemory& memory, std::uint64_t headers) {
  const auto file = memory.fixed<elf::Elf64_Ehdr>(headers);
  DynamicSection section;
  std::optional<elf::Elf64_Phdr> dynamic;
  for (std::uint64_t index = 0; index < file.e_phnum; ++index) {
    const auto segment = memory.fixed<elf::Elf64_Phdr>(headers + file.e_phoff + index * sizeof(elf::Elf64_Phdr));
    if (segment.p_type == elf::PT_LOAD && segment.p_offset == 0) section.load_bias = headers - segment.p_vaddr;
    if (segment.p_type == elf::PT_DYNAMIC) dynamic = segment;
  }
  if (!dynamic) return std::nullopt;
  for (std::uint64_t offset = 0; offset < dynamic->p_memsz; offset += sizeof(elf::Elf64_Dyn)) {
    const auto entry = memory.fixed<elf::Elf64_Dyn>(section.load_bias + dynamic->p_vaddr + offset);
    if (entry.d_tag == elf::DT_NULL) break;
    section.values[entry.d_tag] = entry.d_un.d_val;
  }
  return section;
}

std::optional<std::uint64_t> find_elf_export(RemoteMemory& memory, std::uint64_t headers, std::string_view name) {
  const std::optional<DynamicSection> dynamic = read_dynamic_section(memory, headers);
  if (!dynamic) return std::nullopt;
  const std::uint64_t symbols = dynamic->address(elf::DT_SYMTAB);
  if (!dynamic->values.contains(elf::DT_GNU_HASH)) return std::nullopt;

  // .gnu.hash: this header, a Bloom filter, the first symbol of each bucket, and then each symbol's hash. That has its
  // lowest bit set for a bucket's last.
  struct HashHeader {
    std::uint32_t buckets;
    std::uint32_t first_symbol;
    std::uint32_t filter_words;
    std::uint32_t filter_shift;
  };
  const std::uint64_t table = dynamic->address(elf::DT_GNU_HASH);
  const auto header = memory.fixed<HashHeader>(table);
  if (header.buckets == 0) return std::nullopt;
  const std::uint64_t buckets = table + sizeof header + header.filter_words * sizeof(std::uint64_t);
  const std::uint64_t hashes = buckets + header.buckets * sizeof(std::uint32_t);
  const auto entry = [&](std::uint64_t array, std::uint64_t index) {
    return memory.fixed<std::uint32_t>(array + index * sizeof(std::uint32_t));
  };

  std::uint64_t index = entry(buckets, llvm::djbHash(name) % header.buckets);
  if (index == 0) return std::nullopt;
  do {
    const auto symbol = memory.fixed<elf::Elf64_Sym>(symbols + index * sizeof(elf::Elf64_Sym));
    if (symbol.st_shndx != elf::SHN_UNDEF &&
        memory.compare_string(dynamic->address(elf::DT_STRTAB) + symbol.st_name, name) == 0)
      return dynamic->load_bias + symbol.st_value;
  } while (entry(hashes, index++ - header.first_symbol) % 2 == 0);
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> find_loaded_export(RemoteMemory& memory, std::uint64_t headers, std::string_view name) {
  const std::string magic = memory.bytes(headers, 4);
  if (magic == elf::ElfMagic) return find_elf_export(memory, headers, name);
  return magic.starts_with("MZ") ? find_pe_export(memory, headers, name, x86_64) : std::nullopt;
}

}  // namespace prof
