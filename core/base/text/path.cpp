#include "core/base/text/path.h"

namespace prof {

std::filesystem::path to_native_path(std::string_view utf8) { return std::u8string(utf8.begin(), utf8.end()); }

std::string from_native_path(const std::filesystem::path& path) {
  const std::u8string utf8 = path.u8string();
  return {utf8.begin(), utf8.end()};
}

}  // namespace prof
