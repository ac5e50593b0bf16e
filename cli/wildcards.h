#pragma once

#include <string>
#include <vector>

namespace prof::cli {

// Replaces each pattern that has * or ? by the files that match it, in order of name, as cmd.exe and PowerShell leave
// that to the program. Any other path stays as it is. Throws Error for a pattern that matches nothing.
std::vector<std::string> expand_wildcards(const std::vector<std::string>& patterns);

}  // namespace prof::cli
