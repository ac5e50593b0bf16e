#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/base/error.h"
#include "core/base/text/letters.h"
#include "core/base/text/path.h"

// What both systems' control channels share.
namespace prof::platform {

// The same for every spelling of the path, whether the file exists yet or not.
inline std::string control_name(const std::string& recording_path, bool ignores_case) {
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::absolute(to_native_path(recording_path), ignored);
  const std::string text =
      from_native_path(std::filesystem::weakly_canonical(path.parent_path(), ignored) / path.filename());
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a, which is the same in every build of prof
  for (const char byte : ignores_case ? lower_case(text) : text)
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("prof-control-{:016x}", hash);
}

inline Error control_in_use(const std::string& path) {
  return Error(fmt::format("another prof is recording to '{}', so `prof control` cannot reach this one", path));
}

inline Error no_recorder(const std::string& path) {
  return Error(fmt::format("no prof is recording to '{}'", path),
               "name the file that was given to `prof record -o`, or run this in the recorder's folder");
}

inline Error control_denied(const std::string& path) {
  return Error(fmt::format("the recording to '{}' belongs to another user", path),
               "run this as the user who started it");
}

}  // namespace prof::platform
