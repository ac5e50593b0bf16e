#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile/symbols.h"

namespace prof {

struct SourceText {
  std::string path;
  std::vector<std::string> lines;  // UTF-8, without their ends
  std::string doubt;               // why it may not be what was compiled; empty if there is no sign of that
};

// Seeks a source file in the user's folders, by ever shorter ends of its recorded path, and then at that path.
// A file with the right checksum wins over one that is found earlier. Without a checksum, its date is compared with
// the binary's, if that is not 0.
std::optional<SourceText> find_source(const SourceFile& file, const std::vector<std::string>& folders,
                                      std::int64_t built_unix_seconds);

// From UTF-8, UTF-16 or Latin-1, with any kind of line end.
std::vector<std::string> source_lines(std::string_view bytes);

}  // namespace prof
