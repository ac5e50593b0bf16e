#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/image/pe_image.h"
#include "symbolize/unwind/pdata/unwind_info.h"

namespace prof {

// How the code of one .pdata entry is unwound.
struct UnwindChain {
  std::vector<UnwindInfo> links;     // the entry's own record, then each that it is chained to
  std::uint32_t function_start = 0;  // the begin of the last link's entry, which is the function's primary one
};

// A PE file's .pdata, with the records and the code that it describes.
// It copies them, since a file that stays mapped cannot be rebuilt on Windows.
class FunctionTable {
 public:
  explicit FunctionTable(const PeImage& image);

  // Ascending. Empty entries, and those outside the code, are left out.
  const std::vector<FunctionEntry>& entries() const { return entries_; }
  const FunctionEntry* find(std::uint64_t address) const;

  // Throws Error if a record is damaged.
  UnwindChain chain_of(const FunctionEntry& entry) const;

  // The code from an address to the end of its section, and from the section's start up to an address.
  // Empty for an address that is not in code.
  std::string_view code_at(std::uint64_t address) const;
  std::string_view code_before(std::uint64_t address) const;

 private:
  struct CopiedSection {
    std::uint64_t start = 0;
    std::string bytes;
    bool is_code = false;
  };

  const CopiedSection* section_at(std::uint64_t address) const;
  UnwindInfo read_info(std::uint32_t address) const;

  std::vector<FunctionEntry> entries_;
  std::vector<CopiedSection> sections_;
};

}  // namespace prof
