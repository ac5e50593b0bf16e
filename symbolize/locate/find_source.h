#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/profile/symbols.h"

namespace prof {

struct FoundSource {
  std::string path;
  std::string bytes;
  std::string doubt;  // why it may not be what was compiled; empty if there is no sign of that
  bool matches_checksum = false;
  // It is inside one of the user's folders once links and ".." are resolved, and is not hidden there, as .git and .env
  // are.
  bool is_in_source_path = false;
};

// Seeks a source file in the user's folders, by ever shorter ends of its recorded path, and then at that path.
// A file with the right checksum wins over one that is found earlier. Without a checksum, its date is compared with
// the binary's, if that is not 0.
std::optional<FoundSource> find_source(const SourceFile& file, const std::vector<std::string>& folders,
                                       std::int64_t built_unix_seconds);

}  // namespace prof
