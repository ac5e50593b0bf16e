#pragma once

#include <optional>
#include <string>

#include "core/export/source_trust.h"

namespace prof::platform {

// Nothing unless the path leads to a regular file.
std::optional<FileStatus> file_status(const std::string& path);

// Gives `to`, a file that prof has just made, the mode and group of `from`, or on Windows its access control list.
// Where that cannot be done, `to` stays as it is, or gets less.
void copy_permissions(const std::string& from, const std::string& to);

}  // namespace prof::platform
