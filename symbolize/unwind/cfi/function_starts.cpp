#include "symbolize/unwind/cfi/function_starts.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <map>

#include "core/base/byte_reader.h"
#include "symbolize/image/slices.h"

namespace prof {
namespace {

struct SearchHeader {
  std::uint8_t version;
  std::uint8_t frames_encoding;
  std::uint8_t count_encoding;
  std::uint8_t table_encoding;
  std::int32_t frames;
  std::uint32_t count;
};

ByteReader reader_of(const std::uint8_t* start, std::size_t size) {
  return ByteReader({reinterpret_cast<const char*>(start), size});
}

std::uint64_t read_pointer(ByteReader& in, unsigned encoding, bool is_32_bit) {
  if ((encoding & 0xfU) == DW_EH_PE_sdata4) return in.fixed<std::int32_t>();
  return (encoding & 0xfU) == DW_EH_PE_udata4 || is_32_bit ? in.fixed<std::uint32_t>() : in.fixed<std::uint64_t>();
}

unsigned address_encoding(const Dwarf_CIE& common, bool is_32_bit) {
  ByteReader data = reader_of(common.augmentation_data, common.augmentation_data_size);
  for (const char letter : std::string_view(common.augmentation)) {
    if (letter == 'R') return data.fixed<std::uint8_t>();
    if (letter == 'L') data.bytes(1);
    if (letter == 'P') read_pointer(data, data.fixed<std::uint8_t>(), is_32_bit);
  }
  return DW_EH_PE_absptr;
}

Elf_Scn* find_section(Elf* file, std::string_view name) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(file, &names) != 0) return nullptr;
  for (Elf_Scn* section = elf_nextscn(file, nullptr); section; section = elf_nextscn(file, section)) {
    GElf_Shdr room;
    const GElf_Shdr* header = gelf_getshdr(section, &room);
    const char* own_name = header ? elf_strptr(file, names, header->sh_name) : nullptr;
    if (own_name && own_name == name && header->sh_type != SHT_NOBITS) return section;
  }
  return nullptr;
}

}  // namespace

std::optional<SearchTable> find_search_table(std::string_view header, std::uint64_t header_address) {
  if (header.size() < sizeof(SearchHeader)) return std::nullopt;
  const auto fields = ByteReader(header).fixed<SearchHeader>();
  if (fields.version != 1 || (fields.frames_encoding & 7U) != DW_EH_PE_udata4 ||
      fields.count_encoding != DW_EH_PE_udata4 || fields.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
      fields.count > (header.size() - sizeof fields) / 8) {
    return std::nullopt;
  }
  return SearchTable{header_address, header_address + sizeof fields, fields.count};
}

std::vector<std::uint64_t> starts_in_search_table(const SearchTable& table, std::string_view header) {
  std::vector<std::uint64_t> starts(table.entries);
  ByteReader in(from(header, sizeof(SearchHeader)));
  for (std::uint64_t& start : starts) {
    start = table.header_address + in.fixed<std::int32_t>();
    in.bytes(4);
  }
  return starts;
}

void put_search_table_first(Elf* file) {
  Elf_Scn* frames = find_section(file, ".eh_frame");
  Elf_Scn* table = find_section(file, ".eh_frame_hdr");
  if (!frames || !table || elf_ndxscn(frames) > elf_ndxscn(table)) return;
  gelf_getclass(file) == ELFCLASS32 ? std::swap(*elf32_getshdr(frames), *elf32_getshdr(table))
                                    : std::swap(*elf64_getshdr(frames), *elf64_getshdr(table));
}

std::vector<std::uint64_t> starts_in_section(Elf* file, std::string_view name) {
  Elf_Scn* section = find_section(file, name);
  Elf_Data* data = section ? elf_getdata(section, nullptr) : nullptr;
  if (!data) return {};
  const auto* identification = reinterpret_cast<const unsigned char*>(elf_getident(file, nullptr));
  const bool is_32_bit = gelf_getclass(file) == ELFCLASS32;
  const std::uint64_t section_address = is_32_bit ? elf32_getshdr(section)->sh_addr : elf64_getshdr(section)->sh_addr;

  std::vector<std::uint64_t> starts;
  std::map<Dwarf_Off, unsigned> encodings;
  Dwarf_CFI_Entry entry;
  try {
    for (Dwarf_Off offset = 0, next = 0;
         dwarf_next_cfi(identification, data, name == ".eh_frame", offset, &next, &entry) == 0; offset = next) {
      if (dwarf_cfi_cie_p(&entry)) {
        encodings[offset] = address_encoding(entry.cie, is_32_bit);
        continue;
      }
      const unsigned encoding = encodings[entry.fde.CIE_pointer];
      ByteReader in = reader_of(entry.fde.start, entry.fde.end - entry.fde.start);
      const std::uint64_t field = section_address + (entry.fde.start - static_cast<const std::uint8_t*>(data->d_buf));
      starts.push_back(read_pointer(in, encoding, is_32_bit) + ((encoding & DW_EH_PE_pcrel) != 0 ? field : 0));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the starts so far are still right
  }
  std::ranges::sort(starts);
  return starts;
}

}  // namespace prof
