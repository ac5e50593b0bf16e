#include "symbolize/image/image.h"

#include <fmt/core.h>
#include <llvm/Object/ObjectFile.h>

#include "core/base/error.h"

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

void refuse_processor(std::string_view name) {
  throw Error(fmt::format("it is for {}, and prof reads only x86-64 and 32-bit x86", name), "", ErrorKind::Unsuitable);
}

}  // namespace prof
