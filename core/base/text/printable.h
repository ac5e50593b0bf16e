#pragma once

#include <string>
#include <string_view>

namespace prof {

// Valid UTF-8 on one line, safe for a terminal: control codes and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

}  // namespace prof
