#include "core/query/module_owner.h"

#include <algorithm>
#include <array>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"

namespace prof {
namespace {

bool matches_any(std::string_view text, std::initializer_list<std::string_view> globs) {
  return std::ranges::any_of(globs, [&](std::string_view glob) { return matches_glob(text, glob); });
}

// A distribution's tools strip each binary, and name its debug file in a way of their own.
bool is_packaged(const Module& module) {
  const ElfOrigin& elf = module.elf();
  const std::string& link = elf.debug_link.file_name;
  if (elf.build_id.size() > 2 && link == elf.build_id.substr(2) + ".debug") return true;  // Debian and Ubuntu
  if (link.ends_with(".x86_64.debug")) return true;                                       // Fedora and SUSE
  // Arch and Alpine name it as people do, so that counts only outside the folders of plugins.
  std::string_view folder = folder_of(module.path);
  if (folder.starts_with("/usr/")) folder.remove_prefix(std::string_view("/usr").size());
  return !link.empty() && matches_any(folder, {"/lib/", "/lib64/", "/bin/", "/sbin/"});
}

bool is_c_runtime(std::string_view name) {
  return matches_any(name, {"libc.so*", "libm.so*", "libpthread.so*", "ld-linux*", "ld-musl*", "libstdc++.so*",
                            "libc++.so*", "libgcc_s*"});
}

}  // namespace

bool is_from_system_vendor(const Module& module) {
  if (module.path.starts_with('[')) return true;
  // Of a binary that could not be read, only the folder is known.
  if (!module.has_binary() || module.identity().empty()) return is_in_system_folder(module.path);
  if (module.kind() == ModuleKind::Pe) return module.pe().is_from_microsoft;
  return is_in_system_folder(module.path) && (is_packaged(module) || is_c_runtime(module.name()));
}

}  // namespace prof
