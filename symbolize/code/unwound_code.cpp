#include "symbolize/code/unwound_code.h"

#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugFrame.h>
#include <llvm/Support/Casting.h>

#include <algorithm>

#include "core/base/byte_reader.h"
#include "core/base/error.h"
#include "symbolize/code/landing_pads.h"
#include "symbolize/image/elf_image.h"
#include "symbolize/unwind/pdata/function_table.h"

namespace prof {
namespace {

bool starts_in_frame(const llvm::dwarf::FDE& entry) {
  using namespace llvm::dwarf;
  if (entry.cfis().empty()) return false;
  const unsigned first = entry.cfis().begin()->Opcode;
  return first != DW_CFA_nop && first != DW_CFA_advance_loc && first != DW_CFA_advance_loc1 &&
         first != DW_CFA_advance_loc2 && first != DW_CFA_advance_loc4;
}

bool is_in_own_code(const ElfImage& image, AddressRange range) {
  return std::ranges::any_of(image.sections(), [&](const ElfImage::Section& section) {
    const AddressRange whole = AddressRange::sized(section.address, section.size);
    return section.is_code && !section.name.starts_with(".plt") && whole.contains(range.start) &&
           range.start < range.end && range.end <= whole.end;
  });
}

bool is_in_own_code(const PeImage& image, AddressRange range) {
  const PeImage::Section* section = image.section_at(range.start);
  return section && section->is_code && range.start < range.end && range.end <= section->end();
}

template <class Kind>
std::vector<UnwoundCode> from_eh_frame(const Kind& image, std::string_view bytes, std::uint64_t address) {
  const std::uint64_t base = image.dwarf_base();
  llvm::DWARFDebugFrame frames(llvm::Triple::x86_64, true, base + address);
  llvm::consumeError(frames.parse(llvm::DWARFDataExtractor(parsable_part(bytes), true, image.arch().word_size)));

  std::vector<UnwoundCode> all;
  for (const llvm::dwarf::FrameEntry& frame : frames.entries()) {
    const auto* entry = llvm::dyn_cast<llvm::dwarf::FDE>(&frame);
    if (!entry) continue;
    UnwoundCode code{.range = AddressRange::sized(entry->getInitialLocation() - base, entry->getAddressRange()),
                     .starts_in_frame = starts_in_frame(*entry)};
    if (!is_in_own_code(image, code.range)) continue;
    if (const std::optional<std::uint64_t> table = entry->getLSDAAddress())
      code.landing_pads = landing_pads(image.bytes_at(*table - base), *table - base, code.range.start, image.arch());
    all.push_back(std::move(code));
  }
  return all;
}

std::vector<UnwoundCode> from_pdata(const PeImage& image) {
  const FunctionTable table(image);
  std::vector<UnwoundCode> all;
  for (const FunctionEntry& entry : table.entries()) {
    UnwoundCode& code = all.emplace_back(UnwoundCode{{entry.begin, entry.end}});
    try {
      if (const std::uint64_t start = table.chain_of(entry).function_start; start != entry.begin) code.part_of = start;
    } catch (const Error&) {
      code.starts_in_frame = true;
    }
  }
  return all;
}

}  // namespace

std::string_view parsable_part(std::string_view eh_frame) {
  constexpr std::size_t header_size = 9;  // a length, an ID that is 0 in a CIE, and then that one's version
  std::size_t size = 0;
  while (eh_frame.size() - size >= header_size) {
    ByteReader in(eh_frame.substr(size));
    const auto length = in.fixed<std::uint32_t>();
    if (length == 0 || length > in.remaining()) break;
    const bool is_common = in.fixed<std::uint32_t>() == 0;
    if (const auto version = in.fixed<std::uint8_t>(); is_common && version != 1 && version != 3) break;
    size += sizeof length + length;
  }
  return eh_frame.substr(0, size);
}

std::vector<UnwoundCode> unwound_code(const Image& image) {
  if (const auto* elf = dynamic_cast<const ElfImage*>(&image)) {
    if (const ElfImage::Section* section = elf->section(".eh_frame"))
      return from_eh_frame(*elf, section->bytes, section->address);
  } else if (const auto* pe = dynamic_cast<const PeImage*>(&image)) {
    const PeImage::Section* section = pe->eh_frame();
    return section ? from_eh_frame(*pe, section->bytes, section->start) : from_pdata(*pe);
  }
  return {};
}

}  // namespace prof
