#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "symbolize/image/pe_image.h"
#include "symbolize/unwind/pdata/unwind_info.h"

namespace prof {

// How the code of one .pdata entry is unwound.
struct UnwindChain {
  std::vector<UnwindInfo> links;     // the entry's own record, then each that it is chained to
  std::uint32_t function_start = 0;  // the begin of the last link's entry, which is the function's primary one
};

// A header, 255 unwind codes and one of padding, and a chained entry.
inline constexpr std::size_t longest_unwind_record = 4 + 256 * 2 + sizeof(FunctionEntry);

// `read_record` gives the bytes from an RVA on. Throws Error if a record is damaged.
UnwindChain read_chain(const FunctionEntry& entry, const std::function<std::string(std::uint32_t)>& read_record);

// A PE file's .pdata, with the unwind records that it points to.
// It copies them, since a file that stays mapped cannot be rebuilt on Windows.
class FunctionTable {
 public:
  explicit FunctionTable(const PeImage& image);

  // Ascending. Empty entries, and those outside the code, are left out.
  const std::vector<FunctionEntry>& entries() const { return entries_; }
  const FunctionEntry* find(std::uint64_t address) const;

  // Throws Error if a record is damaged.
  UnwindChain chain_of(const FunctionEntry& entry) const;

 private:
  struct CopiedRange {
    std::uint64_t start = 0;
    std::string bytes;
  };

  void copy_records_in(const PeImage::Section& section);

  std::vector<FunctionEntry> entries_;
  std::vector<CopiedRange> records_;
};

}  // namespace prof
