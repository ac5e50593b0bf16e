#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "symbolize/image/pe_image.h"
#include "symbolize/unwind/pe32/listed_frame.h"

namespace prof {

// The call frame information that MinGW puts in a 32-bit PE file, which it copies. libdw reads only ELF, and has no
// Windows build, so LLVM parses the entries and this runs them.
class EhFrameTable {
 public:
  explicit EhFrameTable(const PeImage& image);
  ~EhFrameTable();

  std::optional<ListedFrame> at(std::uint64_t address) const;

 private:
  struct Entries;
  std::unique_ptr<Entries> entries_;  // null if the file has none
};

}  // namespace prof
