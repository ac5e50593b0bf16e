#pragma once

#include <string>
#include <vector>

namespace prof {

// One string that a Windows program's C runtime splits back into these arguments.
std::string windows_command_line(const std::vector<std::string>& arguments);

}  // namespace prof
