#include "symbolize/image/elf_image.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "symbolize/image/dynamic_sections.h"
#include "symbolize/image/elf_records.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

namespace elf = llvm::ELF;

Arch arch_of(std::string_view file) {
  const auto header = ByteReader(file).fixed<elf::Elf32_Ehdr>();  // the classes agree up to the machine
  const bool is_32_bit = header.getFileClass() == elf::ELFCLASS32;
  if (header.e_machine == elf::EM_386 && is_32_bit) return x86_32;
  if (header.e_machine == elf::EM_X86_64 && header.getFileClass() == elf::ELFCLASS64) return x86_64;
  if (header.e_machine == elf::EM_X86_64 && is_32_bit) refuse_processor("the x32 ABI");
  if (header.e_machine == elf::EM_AARCH64) refuse_processor("ARM64");
  if (header.e_machine == elf::EM_ARM) refuse_processor("32-bit ARM");
  refuse_processor(header.e_machine == elf::EM_RISCV ? "RISC-V" : "another processor");
}

std::string_view find_build_id(std::string_view notes) {
  while (notes.size() >= sizeof(elf::Elf64_Nhdr)) {
    const auto note = ByteReader(notes).fixed<elf::Elf64_Nhdr>();
    const std::string_view name = from(notes, sizeof note);
    const std::string_view contents = from(name, llvm::alignTo(note.n_namesz, 4));
    if (note.n_type == elf::NT_GNU_BUILD_ID && up_to_nul(name) == "GNU") return contents.substr(0, note.n_descsz);
    notes = from(contents, llvm::alignTo(note.n_descsz, 4));
  }
  return {};
}

}  // namespace

ElfImage::ElfImage(const std::string& path) : ElfImage(map_file(path)) {}

ElfImage::ElfImage(std::unique_ptr<llvm::MemoryBuffer> file) : file_(std::move(file)) {
  const std::string_view bytes = file_bytes();
  if (!bytes.starts_with(elf::ElfMagic)) throw Error("it is not an ELF file");
  arch_ = arch_of(bytes);
  const elf::Elf64_Ehdr header = read_elf_header(bytes, arch_);
  entry_point_ = header.e_entry;
  is_program_ = has_fixed_addresses_ = header.e_type == elf::ET_EXEC;

  for (const auto& segment : read_elf_segments(from(bytes, header.e_phoff), header.e_phnum, arch_)) {
    segments_.push_back(
        {segment.p_type, (segment.p_flags & elf::PF_X) != 0, segment.p_vaddr, segment.p_offset, segment.p_filesz});
    is_program_ = is_program_ || segment.p_type == elf::PT_INTERP;
    if (segment.p_type == elf::PT_NOTE) notes_.push_back(from(bytes, segment.p_offset).substr(0, segment.p_filesz));
  }

  is_program_ =
      is_program_ || (dynamic_tags(*this)[elf::DT_FLAGS_1] & elf::DF_1_PIE) != 0;  // a static PIE has no PT_INTERP

  const auto sections = read_elf_sections(from(bytes, header.e_shoff), header.e_shnum, arch_);
  has_section_headers_ = header.e_shstrndx < sections.size();
  if (!has_section_headers_) {
    sections_ = dynamic_sections(*this);
    return;
  }
  const std::string_view names = from(bytes, sections[header.e_shstrndx].sh_offset);
  for (const elf::Elf64_Shdr& section : sections) {
    const std::uint64_t stored = section.sh_type == elf::SHT_NOBITS ? 0 : section.sh_size;
    sections_.push_back({up_to_nul(from(names, section.sh_name)), section.sh_addr, section.sh_size,
                         from(bytes, section.sh_offset).substr(0, stored),
                         (section.sh_flags & elf::SHF_EXECINSTR) != 0});
    // Sections come first, because a debug file's segments describe the binary and not itself.
    if (section.sh_type == elf::SHT_NOTE) notes_.insert(notes_.begin(), sections_.back().bytes);
  }
}

ElfImage::~ElfImage() = default;

std::string_view ElfImage::file_bytes() const { return file_->getBuffer(); }

const ElfImage::Section* ElfImage::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::string ElfImage::build_id() const {
  for (const std::string_view notes : notes_) {
    if (const std::string_view id = find_build_id(notes); !id.empty()) return llvm::toHex(id, /*LowerCase=*/true);
  }
  return {};
}

Module ElfImage::describe() const {
  ElfOrigin origin{.build_id = build_id(), .is_32_bit = arch_.is_32_bit()};
  if (const Section* link = section(".gnu_debuglink")) origin.debug_link = parse_debug_link(link->bytes);
  if (!origin.build_id.empty()) return {origin};

  std::string hashes;
  for (const Segment& segment : segments_) {
    if (segment.type != elf::PT_LOAD || !segment.is_code) continue;
    // The file's header can be in the code segment, and `strip` changes it.
    const std::size_t header_size = segment.file_offset == 0 ? sizeof(elf::Elf64_Ehdr) : 0;
    hashes += std::to_string(llvm::xxh3_64bits(from(bytes_at(segment.address), header_size)));
  }
  origin.code_hash = fmt::format("{:016x}", llvm::xxh3_64bits(hashes));
  return {origin};
}

std::string_view ElfImage::bytes_at(std::uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (segment.type != elf::PT_LOAD || address - segment.address >= segment.file_size) continue;
    return from(from(file_bytes(), segment.file_offset).substr(0, segment.file_size), address - segment.address);
  }
  return {};
}

// A 32-bit library need not be position-independent.
std::vector<std::uint64_t> ElfImage::late_code_relocations() const {
  if (!arch_.is_32_bit()) return {};
  std::map<std::int64_t, std::uint64_t> tags = dynamic_tags(*this);
  if (!tags.contains(elf::DT_TEXTREL) && (tags[elf::DT_FLAGS] & elf::DF_TEXTREL) == 0) return {};
  std::vector<std::uint64_t> addresses =
      read_packed_relocations(bytes_at(tags[elf::DT_RELR]).substr(0, tags[elf::DT_RELRSZ]));
  for (const ElfRelocation& relocation :
       read_elf_relocations(bytes_at(tags[elf::DT_REL]).substr(0, tags[elf::DT_RELSZ]), arch_))
    addresses.push_back(relocation.address);
  std::ranges::sort(addresses);
  return addresses;
}

std::uint64_t ElfImage::global_offset_table() const {
  return arch_.is_32_bit() ? dynamic_tags(*this)[elf::DT_PLTGOT] : 0;
}

const llvm::object::ObjectFile& ElfImage::object() const {
  if (!object_) object_ = value_or_throw(llvm::object::ObjectFile::createELFObjectFile(file_->getMemBufferRef()));
  return *object_;
}

}  // namespace prof
