#pragma once

#include <string>

namespace prof::platform {

// Throws Error if prof runs as root and the way to a folder leads through another user's symbolic link, by which that
// user would choose where root writes. The user who typed `sudo` is trusted. On Windows it does nothing.
void refuse_planted_links(const std::string& folder);

}  // namespace prof::platform
