#include "symbolize/unwind/cfi/loose_eh_frame.h"

#include <elf.h>

#include <array>
#include <memory>
#include <string>

#include "symbolize/unwind/cfi/cfi_rows.h"
#include "symbolize/unwind/cfi/function_starts.h"

namespace prof {
namespace {

constexpr std::uint64_t code_address = 1 << 20;  // any will do that leaves room below

// libdw reads CFI only from an ELF file. This is all of one that comes before the section.
struct ElfStart {
  Elf64_Ehdr header;
  std::array<Elf64_Shdr, 3> sections;
  std::array<char, 16> names;
};

std::string elf_file_with(std::string_view eh_frame, std::uint64_t address) {
  const ElfStart start{
      .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_machine = EM_X86_64,
                 .e_version = EV_CURRENT,
                 .e_shoff = offsetof(ElfStart, sections),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 3,
                 .e_shstrndx = 1},
      .sections = {{{},
                    {.sh_type = SHT_STRTAB, .sh_offset = offsetof(ElfStart, names), .sh_size = sizeof start.names},
                    {.sh_name = 1,
                     .sh_type = SHT_PROGBITS,
                     .sh_flags = SHF_ALLOC,
                     .sh_addr = address,
                     .sh_offset = sizeof start,
                     .sh_size = eh_frame.size()}}},
      .names = {"\0.eh_frame"}};
  return std::string(reinterpret_cast<const char*>(&start), sizeof start).append(eh_frame);
}

}  // namespace

UnwindRule rule_from_eh_frame(std::string_view eh_frame, std::uint64_t code_size, std::uint64_t offset) {
  if (eh_frame.empty()) return {};
  // Its addresses are relative to itself, and are meant for a place just after the code.
  constexpr std::uint64_t alignment = 8;
  std::string image = elf_file_with(eh_frame, code_address + (code_size + alignment - 1) / alignment * alignment);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> file(elf_memory(image.data(), image.size()), &elf_end);
  if (!file) return {};
  // Runtimes do not all keep to that, but a lone entry can only be for the function's start.
  const std::vector<std::uint64_t> starts = starts_in_section(file.get(), ".eh_frame");
  const std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> table(dwarf_getcfi_elf(file.get()), &dwarf_cfi_end);
  return rule_from_cfi(table.get(), (starts.size() == 1 ? starts.front() : code_address) + offset);
}

}  // namespace prof
