#include "symbolize/image/pe_image.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/COFF.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <array>

#include "core/base/byte_reader.h"
#include "symbolize/image/llvm_file.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

namespace coff = llvm::COFF;
using llvm::object::coff_file_header;
using llvm::object::coff_section;

// A reader at the COFF header.
ByteReader skip_signatures(std::string_view file) {
  if (!file.starts_with("MZ")) throw Error("it is not a Windows DLL or program");
  const auto dos = ByteReader(file).fixed<llvm::object::dos_header>();
  ByteReader in(from(file, dos.AddressOfNewExeHeader));
  if (in.bytes(4) != std::string_view("PE\0\0", 4)) throw Error("it is not a Windows DLL or program");
  return in;
}

Error assembly_error() { return Error("it is a .NET assembly", "", ErrorKind::ManagedCode); }

Arch arch_of(std::uint16_t machine, std::string_view file) {
  if (machine == coff::IMAGE_FILE_MACHINE_AMD64) return x86_64;
  if (machine == coff::IMAGE_FILE_MACHINE_I386) return x86_32;
  // One that was compiled ahead of time for Linux has a machine of its own.
  if (file.find("BSJB") != std::string_view::npos) throw assembly_error();
  if (coff::isAnyArm64(machine)) refuse_processor("ARM64");
  refuse_processor(machine == coff::IMAGE_FILE_MACHINE_ARMNT ? "32-bit ARM" : "another processor");
}

// A name of over eight letters is "/N", where N is an offset into the strings after the COFF symbols.
std::string_view section_name(std::string_view field, std::string_view strings) {
  const std::string_view name = up_to_nul(field);
  std::uint32_t offset = 0;
  if (!name.starts_with('/') || !llvm::to_integer(name.substr(1), offset, 10)) return name;
  return up_to_nul(from(strings, offset));
}

PeImage::Section read_section(std::string_view header, std::string_view file, std::string_view strings) {
  const auto section = ByteReader(header).fixed<coff_section>();
  const std::uint32_t stored = section.PointerToRawData == 0 ? 0 : std::uint32_t{section.SizeOfRawData};
  const std::uint32_t size = section.VirtualSize == 0 ? stored : std::min<std::uint32_t>(stored, section.VirtualSize);
  const std::string_view bytes = from(file, section.PointerToRawData).substr(0, size);
  if (bytes.size() < size) throw Error("it is cut short");
  return {.name = section_name(header.substr(0, coff::NameSize), strings),
          .start = section.VirtualAddress,
          .bytes = bytes,
          .is_code = (section.Characteristics & coff::IMAGE_SCN_MEM_EXECUTE) != 0};
}

}  // namespace

PeImage::PeImage(const std::string& path) : file_(map_file(path)) { read_headers(); }

PeImage::~PeImage() = default;

template <class Header>
void PeImage::read_optional_header(std::string_view bytes) {
  ByteReader in(bytes);
  const auto header = in.fixed<Header>();
  linker_version_ = header.MajorLinkerVersion;
  image_size_ = header.SizeOfImage;
  preferred_base_ = header.ImageBase;
  while (directories_.size() < header.NumberOfRvaAndSize && in.remaining() >= sizeof(Directory))
    directories_.push_back(in.fixed<Directory>());
}

void PeImage::read_headers() {
  const std::string_view file = file_->getBuffer();
  ByteReader in = skip_signatures(file);
  const auto header = in.fixed<coff_file_header>();
  arch_ = arch_of(header.Machine, file);
  timestamp_ = header.TimeDateStamp;
  const std::string_view optional = in.bytes(header.SizeOfOptionalHeader);
  arch_.is_32_bit() ? read_optional_header<llvm::object::pe32_header>(optional)
                    : read_optional_header<llvm::object::pe32plus_header>(optional);

  const std::string_view strings =
      from(file, header.PointerToSymbolTable + std::uint64_t{header.NumberOfSymbols} * coff::Symbol16Size);
  while (sections_.size() < header.NumberOfSections) {
    sections_.push_back(read_section(in.bytes(sizeof(coff_section)), file, strings));
  }
  // An assembly for any processor is marked as 32-bit.
  if (arch_.is_32_bit() && has_only_managed_code()) throw assembly_error();
}

bool PeImage::has_only_managed_code() const {
  constexpr std::size_t flags_offset = 16;  // in IMAGE_COR20_HEADER
  constexpr std::uint32_t il_only = 1;
  ByteReader flags(from(directory(coff::CLR_RUNTIME_HEADER), flags_offset));
  return flags.remaining() >= sizeof il_only && (flags.fixed<std::uint32_t>() & il_only) != 0;
}

Module PeImage::describe() const {
  PeOrigin origin{timestamp_, image_size_, preferred_base_, pdb_reference()};
  const auto link = std::ranges::find(sections_, ".gnu_debuglink", &Section::name);
  if (link != sections_.end()) origin.debug_link = parse_debug_link(link->bytes);
  if (origin.pdb.guid.empty()) origin.code_hash = code_hash();
  origin.is_from_microsoft = is_from_microsoft();
  origin.is_32_bit = arch_.is_32_bit();
  return {origin};
}

// Resources are a tree of three levels: type, name and language.
std::string_view PeImage::version_resource() const {
  constexpr std::uint32_t version_type = 16;
  constexpr std::uint32_t subdirectory_flag = 1U << 31;
  const std::string_view tree = directory(coff::RESOURCE_TABLE);
  if (tree.empty()) return {};
  try {
    std::uint32_t offset = 0;
    for (int level = 0; level < 3; ++level) {
      ByteReader in(from(tree, offset));
      const auto table = in.fixed<llvm::object::coff_resource_dir_table>();
      std::size_t left = std::size_t{table.NumberOfNameEntries} + table.NumberOfIDEntries;
      for (bool is_found = false; !is_found; --left) {
        if (left == 0) return {};
        is_found = in.fixed<std::uint32_t>() == version_type || level > 0;
        offset = in.fixed<std::uint32_t>() & ~subdirectory_flag;
      }
    }
    const auto data = ByteReader(from(tree, offset)).fixed<llvm::object::coff_resource_data_entry>();
    return bytes_at(data.DataRVA).substr(0, data.DataSize);
  } catch (const Error&) {
    return {};
  }
}

bool PeImage::is_from_microsoft() const {
  if (from(file_bytes(), sizeof(llvm::object::dos_header)).starts_with("Wine builtin DLL")) return true;
  const auto in_utf16 = [](std::u16string_view text) {
    return std::string_view(reinterpret_cast<const char*>(text.data()), text.size() * sizeof text[0]);
  };
  // A value follows its key after a terminator and padding.
  const std::string_view key = in_utf16(u"CompanyName");
  const std::string_view resource = version_resource();
  const std::size_t at = resource.find(key);
  if (at == std::string_view::npos) return false;
  const std::string_view rest = resource.substr(at + key.size());
  return from(rest, rest.find_first_not_of('\0')).starts_with(in_utf16(u"Microsoft Corp"));
}

PdbReference PeImage::pdb_reference() const {
  using llvm::object::debug_directory;
  for (ByteReader entries(directory(coff::DEBUG_DIRECTORY)); entries.remaining() >= sizeof(debug_directory);) {
    const auto entry = entries.fixed<debug_directory>();
    if (entry.Type != coff::IMAGE_DEBUG_TYPE_CODEVIEW) continue;
    ByteReader record(from(file_->getBuffer(), entry.PointerToRawData).substr(0, entry.SizeOfData));
    if (record.remaining() < sizeof(llvm::codeview::PDB70DebugInfo) || record.bytes(4) != "RSDS") continue;
    PdbReference pdb;
    pdb.guid = guid_text(record.bytes(16));
    pdb.age = record.fixed<std::uint32_t>();
    pdb.path = up_to_nul(record.bytes(record.remaining()));
    return pdb;
  }
  return {};
}

std::string_view PeImage::file_bytes() const { return file_->getBuffer(); }

std::string PeImage::code_hash() const {
  std::string hashes;
  for (const Section& section : sections_) {
    if (section.is_code) hashes += std::to_string(llvm::xxh3_64bits(section.bytes));
  }
  return fmt::format("{:016x}", llvm::xxh3_64bits(hashes));
}

const PeImage::Section* PeImage::section_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(sections_, [&](const Section& section) { return section.contains(address); });
  return found == sections_.end() ? nullptr : &*found;
}

std::string_view PeImage::bytes_at(std::uint64_t address) const {
  const Section* section = section_at(address);
  return section ? section->bytes.substr(address - section->start) : std::string_view();
}

std::string_view PeImage::directory(std::size_t index) const {
  if (index >= directories_.size()) return {};
  return bytes_at(directories_[index].address).substr(0, directories_[index].size);
}

std::string_view PeImage::exception_table() const {
  return arch_.is_32_bit() ? std::string_view() : directory(coff::EXCEPTION_TABLE);
}

// Stripping takes the table of long names, and cuts the name to eight letters.
const PeImage::Section* PeImage::eh_frame() const {
  const auto is_it = [](const Section& section) { return section.name.starts_with(".eh_fram"); };
  const auto found = std::ranges::find_if(sections_, is_it);
  return found == sections_.end() || !arch_.is_32_bit() ? nullptr : &*found;
}

// The table has a block for each page, in which an entry is a type and an offset.
std::vector<std::uint64_t> PeImage::code_relocations() const {
  constexpr unsigned offset_bits = 12;
  std::vector<std::uint64_t> addresses;
  ByteReader blocks(arch_.is_32_bit() ? directory(coff::BASE_RELOCATION_TABLE) : "");
  for (Directory block; blocks.remaining() >= sizeof block;) {
    block = blocks.fixed<Directory>();
    ByteReader entries(blocks.bytes(std::min(block.size - sizeof block, blocks.remaining())));
    while (entries.remaining() >= sizeof(std::uint16_t)) {
      const unsigned entry = entries.fixed<std::uint16_t>();
      const std::uint64_t address = std::uint64_t{block.address} + entry % (1U << offset_bits);
      const Section* section = entry >> offset_bits == coff::IMAGE_REL_BASED_HIGHLOW ? section_at(address) : nullptr;
      if (section && section->is_code) addresses.push_back(address);
    }
  }
  std::ranges::sort(addresses);
  return addresses;
}

// MinGW's start-up code writes the addresses of imported variables into the code that uses them. Its list has no name
// in a stripped file, so the entries are recognised: an import's slot, the place, and the number of bits.
std::vector<std::uint64_t> PeImage::late_code_relocations() const {
  using Entry = std::array<std::uint32_t, 3>;
  constexpr std::uint32_t bits = 32;
  std::vector<std::uint64_t> addresses;
  for (const Section& section : sections_) {
    if (!arch_.is_32_bit() || !section.name.starts_with(".rdata")) continue;
    for (std::size_t at = 0; at + sizeof(Entry) <= section.bytes.size(); at += sizeof bits) {
      const auto [slot, place, size] = ByteReader(section.bytes.substr(at)).fixed<Entry>();
      if (size == bits && is_import_slot(slot)) addresses.push_back(place);
    }
  }
  std::ranges::sort(addresses);
  return addresses;
}

bool PeImage::is_import_slot(std::uint64_t address) const {
  return directories_.size() > coff::IAT && address - directories_[coff::IAT].address < directories_[coff::IAT].size;
}

bool PeImage::is_dotnet_assembly() const { return !directory(coff::CLR_RUNTIME_HEADER).empty(); }

// GNU ld writes the major version of binutils there, which is 2. Microsoft's linker has written 6 or later since 1998.
bool PeImage::is_from_gnu_linker() const { return linker_version_ < 6; }

std::vector<PeImage::Export> PeImage::exported_functions() const {
  const std::string_view bytes = directory(coff::EXPORT_TABLE);
  if (bytes.empty()) return {};
  const auto table = ByteReader(bytes).fixed<llvm::object::export_directory_table_entry>();

  std::vector<Export> exports;
  for (ByteReader addresses(bytes_at(table.ExportAddressTableRVA)); exports.size() < table.AddressTableEntries;) {
    exports.push_back({.address = addresses.fixed<std::uint32_t>()});
  }
  ByteReader names(bytes_at(table.NamePointerRVA));
  ByteReader ordinals(bytes_at(table.OrdinalTableRVA));
  for (std::uint32_t count = 0; count < table.NumberOfNamePointers; ++count) {
    const std::string_view name = up_to_nul(bytes_at(names.fixed<std::uint32_t>()));
    const auto ordinal = ordinals.fixed<std::uint16_t>();
    if (ordinal < exports.size() && exports[ordinal].name.empty()) exports[ordinal].name = name;
  }

  std::erase_if(exports, [&](const Export& entry) {
    const bool is_forwarded = entry.address - directories_[coff::EXPORT_TABLE].address < bytes.size();
    const Section* section = section_at(entry.address);
    return is_forwarded || !section || !section->is_code;
  });
  return exports;
}

const llvm::object::ObjectFile& PeImage::object() const {
  if (!object_) object_ = value_or_throw(llvm::object::COFFObjectFile::create(file_->getMemBufferRef()));
  return *object_;
}

std::string guid_text(std::string_view bytes) {
  ByteReader in(bytes);
  const auto first = in.fixed<std::uint32_t>();
  const auto second = in.fixed<std::uint16_t>();
  const auto third = in.fixed<std::uint16_t>();
  return fmt::format("{:08X}{:04X}{:04X}{}", first, second, third, llvm::toHex(in.bytes(8)));
}

}  // namespace prof
