#include "symbolize/unwind/cfi/cfi_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "symbolize/unwind/cfi/function_starts.h"

namespace prof {

CfiFile::CfiFile(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  elf_version(EV_CURRENT);
  file_ = elf_begin(descriptor_, ELF_C_READ, nullptr);
  put_search_table_first(file_);
  eh_frame_ = dwarf_getcfi_elf(file_);
}

CfiFile::~CfiFile() {
  dwarf_end(debug_info_);
  if (eh_frame_) dwarf_cfi_end(eh_frame_);
  elf_end(file_);
  close(descriptor_);
}

Dwarf_CFI* CfiFile::debug_frame() {
  if (!std::exchange(has_opened_debug_info_, true)) {
    debug_info_ = dwarf_begin_elf(file_, DWARF_C_READ, nullptr);  // which decompresses the section
    debug_starts_ = starts_in_section(file_, ".debug_frame");
    if (debug_starts_.empty()) debug_starts_ = starts_in_section(file_, ".zdebug_frame");
  }
  return debug_info_ ? dwarf_getcfi(debug_info_) : nullptr;
}

std::string CfiFile::read(std::uint64_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), size, static_cast<off_t>(offset)), 0));
  return bytes;
}

}  // namespace prof
