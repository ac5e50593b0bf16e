#pragma once

#include <string>
#include <string_view>

namespace prof {

// Valid UTF-8 on one line, safe for a terminal: control codes and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

// The same for JSON, which must be valid: the control codes that it allows as they are become \uNNNN.
std::string printable_json(std::string_view json);

}  // namespace prof
