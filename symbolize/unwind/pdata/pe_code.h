#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "symbolize/image/pe_image.h"
#include "symbolize/unwind/block_cache.h"
#include "symbolize/unwind/frame_stepper.h"

namespace prof {

// What tells a file from a later one at the same path.
struct FileVersion {
  std::uint64_t size = 0;
  std::chrono::nanoseconds modified{};

  // Throws Error if the file is out of reach.
  static FileVersion of(const std::string& path);
  bool operator==(const FileVersion&) const = default;
};

// The machine code of a PE file, read as it is needed. On Windows a file that is open or mapped cannot be rebuilt, so
// this opens the file for each block and closes it again. A block that is first needed after the file has been replaced
// is out of reach; the recorder avoids that for the user's own DLLs by giving the path of a private copy.
class PeCode {
 public:
  // The version must have been taken before the image was opened.
  PeCode(const PeImage& image, const std::string& path, FileVersion version);

  // Up to so many bytes from an address on, and up to an address. They stop at the bounds of its section, and are empty
  // for an address that is not in code. Nothing if they are out of reach.
  std::optional<std::string> at(std::uint64_t address, std::size_t size);
  std::optional<std::string> before(std::uint64_t address, std::size_t size);

  // Whether the code before the address is a call. Code that is out of reach is given the benefit of the doubt.
  ReturnEvidence judge_return_address(std::uint64_t address);
  // Where that call leads, if it is a direct one.
  std::optional<std::uint64_t> call_target_before(std::uint64_t address);

 private:
  struct Section {
    AddressRange range;
    std::uint64_t file_offset = 0;
  };

  const Section* section_at(std::uint64_t address) const;
  std::optional<std::string> read(const Section& section, std::uint64_t address, std::size_t size);

  std::vector<Section> sections_;
  BlockCache blocks_;
};

}  // namespace prof
