#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Paths travel through prof as UTF-8 strings, because a recording holds paths of either system.
namespace prof {

// For handing a path to this machine's file system, and back.
std::filesystem::path to_native_path(std::string_view utf8);
std::string from_native_path(const std::filesystem::path& path);

}  // namespace prof
