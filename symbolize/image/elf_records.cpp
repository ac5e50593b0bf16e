#include "symbolize/image/elf_records.h"

#include <algorithm>
#include <functional>

#include "core/base/byte_reader.h"

namespace prof {
namespace {

namespace elf = llvm::ELF;

template <class Record, class Convert = std::identity>
auto read_table(std::string_view bytes, std::size_t count, const Convert& convert = {}) {
  std::vector<std::decay_t<std::invoke_result_t<Convert, Record>>> table;
  table.reserve(std::min(count, bytes.size() / sizeof(Record)));
  for (ByteReader in(bytes); table.size() < count && in.remaining() >= sizeof(Record);)
    table.push_back(convert(in.fixed<Record>()));
  return table;
}

}  // namespace

elf::Elf64_Ehdr read_elf_header(std::string_view file, const Arch& arch) {
  if (!arch.is_32_bit()) return ByteReader(file).fixed<elf::Elf64_Ehdr>();
  const auto own = ByteReader(file).fixed<elf::Elf32_Ehdr>();
  return {.e_type = own.e_type,
          .e_machine = own.e_machine,
          .e_entry = own.e_entry,
          .e_phoff = own.e_phoff,
          .e_shoff = own.e_shoff,
          .e_phnum = own.e_phnum,
          .e_shnum = own.e_shnum,
          .e_shstrndx = own.e_shstrndx};
}

std::vector<elf::Elf64_Phdr> read_elf_segments(std::string_view table, std::size_t count, const Arch& arch) {
  if (!arch.is_32_bit()) return read_table<elf::Elf64_Phdr>(table, count);
  return read_table<elf::Elf32_Phdr>(table, count, [](const elf::Elf32_Phdr& own) {
    return elf::Elf64_Phdr{own.p_type,  own.p_flags,  own.p_offset, own.p_vaddr,
                           own.p_paddr, own.p_filesz, own.p_memsz,  own.p_align};
  });
}

std::vector<elf::Elf64_Shdr> read_elf_sections(std::string_view table, std::size_t count, const Arch& arch) {
  if (!arch.is_32_bit()) return read_table<elf::Elf64_Shdr>(table, count);
  return read_table<elf::Elf32_Shdr>(table, count, [](const elf::Elf32_Shdr& own) {
    return elf::Elf64_Shdr{own.sh_name, own.sh_type, own.sh_flags, own.sh_addr,      own.sh_offset,
                           own.sh_size, own.sh_link, own.sh_info,  own.sh_addralign, own.sh_entsize};
  });
}

std::vector<elf::Elf64_Sym> read_elf_symbols(std::string_view table, const Arch& arch) {
  if (!arch.is_32_bit()) return read_table<elf::Elf64_Sym>(table, table.size());
  return read_table<elf::Elf32_Sym>(table, table.size(), [](const elf::Elf32_Sym& own) {
    return elf::Elf64_Sym{own.st_name, own.st_info, own.st_other, own.st_shndx, own.st_value, own.st_size};
  });
}

std::vector<elf::Elf64_Dyn> read_elf_dynamic(std::string_view table, const Arch& arch) {
  if (!arch.is_32_bit()) return read_table<elf::Elf64_Dyn>(table, table.size());
  return read_table<elf::Elf32_Dyn>(
      table, table.size(), [](const elf::Elf32_Dyn& own) { return elf::Elf64_Dyn{own.d_tag, {own.d_un.d_val}}; });
}

std::vector<ElfRelocation> read_elf_relocations(std::string_view table, const Arch& arch) {
  const auto convert = [](const auto& own) { return ElfRelocation{own.r_offset, own.getType(), own.getSymbol()}; };
  return arch.is_32_bit() ? read_table<elf::Elf32_Rel>(table, table.size(), convert)
                          : read_table<elf::Elf64_Rela>(table, table.size(), convert);
}

// An even word is an address. An odd one has a bit for each of the 31 words that come next.
std::vector<std::uint64_t> read_packed_relocations(std::string_view table) {
  constexpr unsigned bits = 32;
  std::vector<std::uint64_t> addresses;
  std::uint64_t last = 0;
  for (const std::uint32_t word : read_table<std::uint32_t>(table, table.size())) {
    if (word % 2 == 0) addresses.push_back(last = word);
    for (unsigned bit = 1; word % 2 != 0 && bit < bits; ++bit) {
      last += sizeof word;
      if ((word >> bit) % 2 != 0) addresses.push_back(last);
    }
  }
  return addresses;
}

}  // namespace prof
