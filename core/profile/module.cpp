#include "core/profile/module.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/base/text/file_name.h"

namespace prof {

std::string_view Module::name() const { return file_name_of(path); }

bool is_system_path(std::string_view path) {
  constexpr std::array linux_folders{"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib", "/bin/", "/sbin/", "["};
  if (std::ranges::any_of(linux_folders, [&](const char* folder) { return path.starts_with(folder); })) return true;

  constexpr std::string_view windows_folder = ":\\windows\\";  // after the drive letter
  return !path.empty() && std::ranges::equal(path.substr(1, windows_folder.size()), windows_folder, {},
                                             [](unsigned char letter) { return std::tolower(letter); });
}

}  // namespace prof
