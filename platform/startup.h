#pragma once

#include <optional>
#include <string>
#include <vector>

namespace prof::platform {

// The first thing that main does. It makes a closed pipe an error to handle in place of a death, and the standard
// streams carry bytes unchanged. Returns the arguments after the program's name, as UTF-8.
std::vector<std::string> start_up(int argc, char** argv);

// If the arguments start one of the system's own helper processes, such as the Windows guardian, runs it and returns
// its exit status.
std::optional<int> run_helper(const std::vector<std::string>& arguments);

}  // namespace prof::platform
