#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace prof::platform {

enum class Stream { Out, Err };

bool is_terminal(Stream stream);

// In columns. Nothing unless the stream is a terminal that understands ANSI escape codes.
std::optional<std::size_t> terminal_width(Stream stream);

// Writes UTF-8 or binary data, unbuffered. A reader that has gone is no error, nor is any failure of Err;
// other failures throw Error.
void write_stream(Stream stream, std::string_view bytes);

// All of standard input.
std::string read_standard_input();

}  // namespace prof::platform
