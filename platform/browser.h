#pragma once

#include <string>

namespace prof::platform {

// Asks the desktop to show a file, and does not wait for it. Throws Error if that fails.
void open_in_browser(const std::string& path);

}  // namespace prof::platform
