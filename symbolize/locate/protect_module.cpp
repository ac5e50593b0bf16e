#include "symbolize/locate/protect_module.h"

#include <algorithm>
#include <set>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/query/module_owner.h"
#include "symbolize/locate/open_binary.h"
#include "symbolize/locate/search.h"

namespace prof {
namespace {

Module describe(ModuleSource& source) {
  try {
    return {describe_binary(source.readable_path()).origin, source.path()};
  } catch (const Error&) {
    return {UnknownOrigin{}, source.path()};
  }
}

// A PDB's recorded path is usually the one beside the DLL, perhaps spelt otherwise.
std::string comparable(const std::string& path) {
  std::string text = lower_case(without_extended_prefix(path));
  std::ranges::replace(text, '\\', '/');
  return text;
}

}  // namespace

void protect_if_users_own(ModuleSource& source, const std::vector<std::string>& named_modules) {
  if (source.readable_path().empty()) return;
  const bool was_named = names_module(named_modules, source.path());
  // Elsewhere the copy is made before the file is first read, in case it is being overwritten just now.
  if (!was_named && is_in_system_folder(source.path()) && is_from_system_vendor(describe(source))) return;
  source.protect();

  const Module module = describe(source);
  if (!was_named && is_from_system_vendor(module)) return;
  std::set<std::string> seen;
  for (const std::string& path : debug_paths_of_build(module)) {
    const bool may_open = !is_network_path(path) || folder_of(path) == folder_of(module.path);
    if (may_open && seen.insert(comparable(path)).second) source.protect_debug_file(path);
  }
}

}  // namespace prof
