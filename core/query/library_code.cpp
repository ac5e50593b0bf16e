#include "core/query/library_code.h"

#include <algorithm>
#include <map>

#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/source_path.h"

namespace prof {
namespace {

// Globs over a whole path, in lower case, with forward slashes and a leading one.
constexpr std::string_view library_paths[] = {
    // Linux, also in a cross-compiler's sysroot
    "*/usr/include/*",
    "/usr/local/include/*",
    "/nix/store/*-dev/include/*",
    // GCC and clang, wherever they are installed, and their libraries where those were built
    "*/include/c++/*",
    "*/lib/gcc/*",
    "*/lib64/gcc/*",
    "*/lib/clang/*",
    "*/libstdc++-v3/*",
    "*/libgcc/*",
    "*/libcxx/include/*",
    "*/libcxx/src/*",
    // MinGW and MSYS2
    "*/mingw-w64/include/*",
    "*-w64-mingw32/include/*",
    "*/mingw-w64-crt/*",
    "*/mingw64/include/*",
    "*/ucrt64/include/*",
    "*/clang64/include/*",
    // Visual Studio and the Windows SDK, also as xwin unpacks them, and the static CRT where Microsoft built it
    "*/vc/tools/msvc/*",
    "*/vc/include/*",
    "*/windows kits/*",
    "*/microsoft sdks/*",
    "*xwin*/crt/include/*",
    "*xwin*/sdk/include/*",
    "*/vctools/crt/*",
    "*/minkernel/crts/*",
    // Rust's standard library, and the crates that it is built from
    "/rustc/*",
    "*/library/core/src/*",
    "*/library/alloc/src/*",
    "*/library/std/src/*",
    "*/rustlib/src/*",
    "/usr/src/rustc-*",
    "/rust/deps/*",
    "/cargo/registry/*",
};

bool is_in_standard_namespace(std::string_view name) {
  if (name.find("std::") == std::string_view::npos && name.find("__gnu_cxx::") == std::string_view::npos) return false;
  const std::string base = base_name(name);
  return base.starts_with("std::") || base.starts_with("__gnu_cxx::");
}

}  // namespace

bool is_library_source(std::string_view path) {
  std::string text = lower_case(normal_source_path(path));
  if (!text.starts_with('/')) text.insert(0, "/");
  return std::ranges::any_of(library_paths, [&](std::string_view glob) { return matches_glob(text, glob); });
}

bool is_library_function(const Function& function) {
  return function.file.empty() ? is_in_standard_namespace(function.name) : is_library_source(function.file);
}

Table<PlaceId, bool> library_places(const Functions& functions) {
  std::map<std::string_view, bool> known_paths;
  const auto is_library = [&](std::string_view path) {
    const auto [entry, is_new] = known_paths.try_emplace(path);
    if (is_new) entry->second = is_library_source(path);
    return entry->second;
  };
  Table<PlaceId, bool> places(functions.place_count());
  for (const PlaceId id : functions.place_ids()) {
    const Place& place = functions[id];
    const Function& function = functions[place.function];
    if (place.file) {
      places[id] = is_library(place.path()) && (function.file.empty() || is_library(function.file));
    } else {
      places[id] = function.file.empty() ? is_in_standard_namespace(function.name) : is_library(function.file);
    }
  }
  return places;
}

}  // namespace prof
