#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <string>
#include <vector>

namespace prof {

// An ELF file as libdw reads it: by reads, not through a mapping.
class CfiFile {
 public:
  explicit CfiFile(const std::string& path);
  CfiFile(const CfiFile&) = delete;
  ~CfiFile();

  Elf* elf() const { return file_; }
  // Each is null if the file has none. For the second, libdw reads all the debug information, so ask only when needed.
  Dwarf_CFI* eh_frame() const { return eh_frame_; }
  Dwarf_CFI* debug_frame();
  // Where the functions of that start, once it has been asked for.
  const std::vector<std::uint64_t>& debug_starts() const { return debug_starts_; }

  std::string read(std::uint64_t offset, std::size_t size) const;

 private:
  int descriptor_;
  Elf* file_ = nullptr;
  Dwarf_CFI* eh_frame_ = nullptr;
  bool has_opened_debug_info_ = false;
  Dwarf* debug_info_ = nullptr;
  std::vector<std::uint64_t> debug_starts_;
};

}  // namespace prof
