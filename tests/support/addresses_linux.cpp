#include <fmt/core.h>

#include <algorithm>

#include "symbolize/image/elf_image.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/locate/open_binary.h"
#include "tests/support/addresses.h"

namespace prof::test {

Arguments code_addresses(const std::string& binary, std::size_t count, std::uint64_t base) {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  if (describe_binary(binary).kind() == ModuleKind::Elf) {
    const ElfImage image(binary);
    std::tie(start, size) = std::pair(image.section(".text")->address, image.section(".text")->size);
  } else {
    const PeImage image(binary);
    const auto text = std::ranges::find(image.sections(), ".text", &PeImage::Section::name);
    std::tie(start, size) = std::pair(text->start, text->bytes.size());
  }
  Arguments addresses;
  for (std::size_t index = 0; index < count; ++index)
    addresses.push_back(fmt::format("{:#x}", base + start + size * index / count));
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
