#include "symbolize/code/landing_pads.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>

namespace prof {

std::vector<std::uint64_t> landing_pads(std::string_view table, std::uint64_t address, std::uint64_t function,
                                        const Arch& arch) {
  const llvm::DWARFDataExtractor in(table, true, arch.word_size);
  std::uint64_t offset = 0;
  const auto read = [&](std::uint8_t encoding) { return in.getEncodedPointer(&offset, encoding, address + offset); };

  // A read past the end gives 0, and leaves the offset.
  const std::uint64_t base = read(in.getU8(&offset)).value_or(function);
  const bool has_types = in.getU8(&offset) != llvm::dwarf::DW_EH_PE_omit;
  if (has_types) in.getULEB128(&offset);
  const std::uint8_t encoding = in.getU8(&offset);
  const std::uint64_t size = in.getULEB128(&offset);

  std::vector<std::uint64_t> pads;
  for (const std::uint64_t start = offset; offset - start < size;) {
    const std::uint64_t record = offset;
    read(encoding);  // the calls' start
    read(encoding);  // and length
    const std::optional<std::uint64_t> pad = read(encoding);
    in.getULEB128(&offset);  // the action
    if (!pad || offset == record) break;
    if (*pad != 0) pads.push_back(base + *pad);
  }
  return pads;
}

}  // namespace prof
