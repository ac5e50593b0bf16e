#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace prof {

// The export formats that a file of this name usually has: one, several if the name is ambiguous, or none.
std::vector<std::string> formats_for_file(std::string_view path);

}  // namespace prof
