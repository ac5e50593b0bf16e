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
// In rows, for a stream that has a width.
std::size_t terminal_height(Stream stream);

// Writes UTF-8 or binary data, unbuffered. It returns false if the reader has gone, and for any failure of Err;
// other failures throw Error.
bool write_stream(Stream stream, std::string_view bytes);

// That many bytes, or nothing if the input ends first.
std::string read_standard_input(std::size_t size);

}  // namespace prof::platform
