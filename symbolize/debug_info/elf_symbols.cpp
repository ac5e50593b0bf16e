#include "symbolize/debug_info/elf_symbols.h"

#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>
#include <map>

#include "symbolize/code/disassembler.h"
#include "symbolize/debug_info/local_labels.h"
#include "symbolize/image/elf_records.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

namespace elf = llvm::ELF;

std::string_view bytes_of(const ElfImage& image, std::string_view name) {
  const ElfImage::Section* section = image.section(name);
  return section ? section->bytes : std::string_view();
}

// The name that people call wins: `read`, though it is weak, and not `__read`. Names with two underscores in front,
// old versions and plain labels are taken for aliases of it.
int rank_of(const elf::Elf64_Sym& symbol, std::string_view name, bool is_old_version) {
  constexpr int alias = SymbolTable::Entry::last_rank_of_own_code + 1;
  if (symbol.getType() == elf::STT_NOTYPE || name.starts_with("__GI_")) return alias + 2;
  if (name.starts_with("__") || is_old_version) return alias + 1;
  if (symbol.getBinding() == elf::STB_WEAK && !name.starts_with("_Z")) return alias;
  return symbol.getBinding() == elf::STB_GLOBAL ? 0 : 1;
}

bool is_in_code(const elf::Elf64_Sym& symbol, const ElfImage& image) {
  if (symbol.st_shndx == elf::SHN_UNDEF) return false;
  if (!image.has_section_headers()) {
    return std::ranges::any_of(image.segments(), [&](const ElfImage::Segment& segment) {
      return segment.is_code && symbol.st_value - segment.address < segment.file_size;
    });
  }
  if (symbol.st_shndx >= image.sections().size()) return false;
  const ElfImage::Section& section = image.sections()[symbol.st_shndx];
  return section.is_code && symbol.st_value - section.address < section.size;
}

// The name of the function whose address is put into each slot of the GOT.
std::map<std::uint64_t, std::string_view> imports_by_slot(const ElfImage& image) {
  static_assert(int{elf::R_X86_64_JUMP_SLOT} == elf::R_386_JUMP_SLOT &&
                int{elf::R_X86_64_GLOB_DAT} == elf::R_386_GLOB_DAT);
  const std::vector<elf::Elf64_Sym> symbols = read_elf_symbols(bytes_of(image, ".dynsym"), image.arch());
  const std::string_view names = bytes_of(image, ".dynstr");
  std::map<std::uint64_t, std::string_view> imports;
  const std::string prefix = image.arch().is_32_bit() ? ".rel" : ".rela";
  for (const char* table : {".plt", ".dyn"}) {
    for (const ElfRelocation& relocation : read_elf_relocations(bytes_of(image, prefix + table), image.arch())) {
      const bool fills_slot = relocation.type == elf::R_X86_64_JUMP_SLOT || relocation.type == elf::R_X86_64_GLOB_DAT;
      if (fills_slot && relocation.symbol < symbols.size())
        imports[relocation.address] = up_to_nul(from(names, symbols[relocation.symbol].st_name));
    }
  }
  return imports;
}

// A stub takes 16 bytes. Those of .plt.got, which are bound at load time, take 8 unless they start with endbr64.
std::size_t stub_size_in(const ElfImage::Section& plt, const Disassembler& disassembler) {
  const std::optional<Instruction> first = disassembler.decode(plt.bytes, plt.address);
  const bool has_landing_pads = first && first->operation == Instruction::Operation::EndBranch;
  return plt.name == ".plt.got" && !has_landing_pads ? 8 : 16;
}

// The entry of the global offset table through which a PLT stub jumps. A 32-bit library's counts from that table.
std::optional<std::uint64_t> slot_of(std::string_view stub, std::uint64_t address, std::uint64_t table,
                                     const Disassembler& disassembler) {
  for (const Instruction& instruction : disassembler.decode_all(stub, address)) {
    if (instruction.flow != Instruction::Flow::Jump) continue;
    return instruction.displacement ? table + *instruction.displacement : instruction.data;
  }
  return std::nullopt;
}

}  // namespace

std::vector<SymbolTable::Entry> elf_symbols(const ElfImage& image, ElfTable table, const Image* binary) {
  const bool is_static = table == ElfTable::Static;
  const std::string_view names = bytes_of(image, is_static ? ".strtab" : ".dynstr");
  std::vector<SymbolTable::Entry> entries;
  std::vector<std::uint64_t> bounds;
  ByteReader versions(is_static ? "" : bytes_of(image, ".gnu.version"));
  for (const elf::Elf64_Sym& symbol :
       read_elf_symbols(bytes_of(image, is_static ? ".symtab" : ".dynsym"), image.arch())) {
    const unsigned type = symbol.getType();
    const bool is_hidden_version =
        versions.remaining() >= 2 && (versions.fixed<std::uint16_t>() & elf::VERSYM_HIDDEN) != 0;
    if (!is_in_code(symbol, image)) continue;
    if (type != elf::STT_FUNC && type != elf::STT_GNU_IFUNC && type != elf::STT_NOTYPE) {
      bounds.push_back(symbol.st_value);
      continue;
    }
    std::string_view name = up_to_nul(from(names, symbol.st_name));
    const bool is_old =
        is_hidden_version || (name.find('@') != std::string_view::npos && name.find("@@") == std::string_view::npos);
    if (!name.starts_with("..@")) name = name.substr(0, name.find('@'));  // that is NASM's, and no version
    if (name.starts_with(".L")) continue;
    entries.push_back({std::string(name), symbol.st_value, symbol.st_size, rank_of(symbol, name, is_old)});
    entries.back().may_be_local_label =
        type == elf::STT_NOTYPE && symbol.getBinding() == elf::STB_LOCAL && symbol.st_size == 0;
  }
  if (!is_static) return entries;

  drop_local_labels(entries, binary);
  for (const SymbolTable::Entry& entry : entries) bounds.push_back(entry.start);
  for (const ElfImage::Section& section : image.sections()) bounds.push_back(section.address + section.size);
  std::ranges::sort(bounds);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> sized;
  for (const SymbolTable::Entry& entry : entries) {
    if (entry.size > 0) sized.emplace_back(entry.start, entry.start + entry.size);
  }
  std::ranges::sort(sized);
  for (SymbolTable::Entry& entry : entries) {
    if (entry.size > 0) continue;
    const auto after = std::ranges::upper_bound(sized, std::pair(entry.start, ~std::uint64_t{0}));
    const bool is_label_in_function = after != sized.begin() && entry.start < std::prev(after)->second;
    const auto next = std::ranges::upper_bound(bounds, entry.start);
    if (!is_label_in_function && next != bounds.end()) entry.size = *next - entry.start;
  }
  return entries;
}

std::vector<SymbolTable::Entry> plt_symbols(const ElfImage& image) {
  const std::map<std::uint64_t, std::string_view> imports = imports_by_slot(image);
  const Disassembler disassembler(image);
  const std::uint64_t table = image.global_offset_table();
  std::vector<SymbolTable::Entry> entries;
  for (const ElfImage::Section& section : image.sections()) {
    if (!section.name.starts_with(".plt")) continue;
    const std::size_t stub_size = stub_size_in(section, disassembler);
    for (std::size_t offset = 0; offset + stub_size <= section.bytes.size(); offset += stub_size) {
      const std::uint64_t start = section.address + offset;
      const std::optional<std::uint64_t> slot =
          slot_of(section.bytes.substr(offset, stub_size), start, table, disassembler);
      const auto import = slot ? imports.find(*slot) : imports.end();
      if (import != imports.end()) entries.push_back({std::string(import->second) + "@plt", start, stub_size});
    }
  }
  return entries;
}

}  // namespace prof
