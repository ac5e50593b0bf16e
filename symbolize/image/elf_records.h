#pragma once

#include <llvm/BinaryFormat/ELF.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/profile/arch.h"

// The tables of an ELF file of either class, each in its 64-bit form. A table ends where the bytes do.
namespace prof {

// Throws Error if it is cut short.
llvm::ELF::Elf64_Ehdr read_elf_header(std::string_view file, const Arch& arch);
std::vector<llvm::ELF::Elf64_Phdr> read_elf_segments(std::string_view table, std::size_t count, const Arch& arch);
std::vector<llvm::ELF::Elf64_Shdr> read_elf_sections(std::string_view table, std::size_t count, const Arch& arch);
std::vector<llvm::ELF::Elf64_Sym> read_elf_symbols(std::string_view table, const Arch& arch);
std::vector<llvm::ELF::Elf64_Dyn> read_elf_dynamic(std::string_view table, const Arch& arch);

// Those of 32-bit x86 have no addend, so none is given.
struct ElfRelocation {
  std::uint64_t address = 0;
  std::uint32_t type = 0;
  std::uint32_t symbol = 0;
};
std::vector<ElfRelocation> read_elf_relocations(std::string_view table, const Arch& arch);
// The addresses in a 32-bit file's DT_RELR table.
std::vector<std::uint64_t> read_packed_relocations(std::string_view table);

}  // namespace prof
