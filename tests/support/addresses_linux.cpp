#include <fmt/core.h>

#include <algorithm>

#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/debug_info/pe_symbols.h"
#include "symbolize/image/elf_image.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/locate/open_binary.h"
#include "tests/support/addresses.h"

namespace prof::test {

AddressRange text_section(const std::string& binary) {
  if (describe_binary(binary).kind() == ModuleKind::Elf) {
    const ElfImage image(binary);
    return AddressRange::sized(image.section(".text")->address, image.section(".text")->size);
  }
  const PeImage image(binary);
  const auto text = std::ranges::find(image.sections(), ".text", &PeImage::Section::name);
  return {text->start, text->end()};
}

std::uint64_t exported_address(const std::string& binary, const std::string& function) {
  const SymbolEntries exports =
      binary.ends_with(".dll") ? export_symbols(PeImage(binary)) : elf_symbols(ElfImage(binary), ElfTable::Dynamic);
  const auto found = std::ranges::find(exports, function, &SymbolTable::Entry::name);
  if (found == exports.end()) throw std::runtime_error(binary + " does not export " + function);
  return found->start;
}

Arguments code_addresses(const std::string& binary, std::size_t count, std::uint64_t base) {
  const AddressRange text = text_section(binary);
  Arguments addresses;
  for (std::size_t index = 0; index < count; ++index)
    addresses.push_back(fmt::format("{:#x}", base + text.start + text.size() * index / count));
  return addresses;
}

Arguments address_options(const Arguments& addresses) {
  Arguments options;
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    if (index % 1000 == 0) options.insert(options.end(), {"--address", ""});
    options.back() += (index % 1000 == 0 ? "" : ",") + addresses[index];
  }
  return options;
}

}  // namespace prof::test
