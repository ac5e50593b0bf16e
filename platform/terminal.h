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

// That many bytes, or nothing if the input ends first.
std::string read_standard_input(std::size_t size);

}  // namespace prof::platform
