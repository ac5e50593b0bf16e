#include "core/profile/module.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/base/text/file_name.h"

namespace prof {

std::string_view Module::name() const { return file_name_of(path); }

std::string_view Module::linker_id() const {
  if (kind() == ModuleKind::Elf) return elf().build_id;
  return kind() == ModuleKind::Pe ? std::string_view(pe().pdb.guid) : "";
}

std::string_view Module::identity() const {
  if (!linker_id().empty()) return linker_id();
  switch (kind()) {
    case ModuleKind::Elf:
      return elf().code_hash;
    case ModuleKind::Pe:
      return pe().code_hash;
    case ModuleKind::Kernel:
      return std::get<KernelOrigin>(origin).boot_id;
    case ModuleKind::Jit:
      return std::get<JitOrigin>(origin).process_key;
    default:
      return {};
  }
}

DebugLink Module::debug_link() const {
  if (kind() == ModuleKind::Elf) return elf().debug_link;
  return kind() == ModuleKind::Pe ? pe().debug_link : DebugLink{};
}

bool is_same_build(const Module& left, const Module& right) {
  if (left.kind() != right.kind() || left.identity().empty() || left.identity() != right.identity()) return false;
  return left.kind() != ModuleKind::Pe || left.pe().pdb.age == right.pe().pdb.age;
}

bool is_in_system_folder(std::string_view path) {
  constexpr std::array linux_folders{"/lib/", "/lib64/", "/libexec/", "/bin/", "/sbin/"};
  const std::string_view below_usr = path.starts_with("/usr/") ? path.substr(path.find('/', 1)) : path;
  if (path.starts_with('[') ||
      std::ranges::any_of(linux_folders, [&](const char* folder) { return below_usr.starts_with(folder); }))
    return true;

  path = without_extended_prefix(path);
  constexpr std::string_view windows_folder = ":\\windows\\";  // after the drive letter
  return !path.empty() && std::ranges::equal(path.substr(1, windows_folder.size()), windows_folder, {},
                                             [](unsigned char letter) { return std::tolower(letter); });
}

}  // namespace prof
