#include "symbolize/image/image.h"

#include <llvm/Object/ObjectFile.h>

namespace prof {

std::vector<std::string_view> Image::data_sections() const {
  std::vector<std::string_view> all;
  for (const llvm::object::SectionRef& section : object().sections()) {
    // An ELF section that is not loaded has no address.
    if (section.isText() || section.isBSS() || section.isDebugSection() || section.getAddress() == 0) continue;
    if (const auto bytes = llvm::expectedToOptional(section.getContents())) all.push_back(*bytes);
  }
  return all;
}

}  // namespace prof
