#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/text/file_name.h"

// How the Linux kernel describes a process's memory, in /proc and in perf's records alike.
namespace prof {

struct MemoryRegion {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t file_offset = 0;
  std::uint64_t inode = 0;  // 0 for memory in no file
  bool is_code = false;
  std::string path;  // as the kernel spells it, perhaps ending in " (deleted)"

  bool operator==(const MemoryRegion&) const = default;
};

inline std::string_view without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return path.substr(0, path.size() - (path.ends_with(mark) ? mark.size() : 0));
}

// The kernel cuts a process's name at 15 bytes. This gives it in full, if the program's path shows how it goes on.
inline std::string completed_name(const std::string& name, std::string_view program_path) {
  constexpr std::size_t longest_kernel_name = 15;
  const std::string_view program = file_name_of(without_deleted_mark(program_path));
  return name.size() == longest_kernel_name && program.starts_with(name) ? std::string(program) : name;
}

}  // namespace prof
