#pragma once

#include <memory>
#include <string>

#include "core/store/byte_sink.h"

// Unbuffered files that launched commands do not inherit. These functions, and writing, throw std::system_error.
namespace prof::platform {

enum class Access { OwnerOnly, Usual };

// Fails if the path exists. The file can be renamed and read while it is open. Under sudo, it belongs to the user
// who typed that.
std::unique_ptr<ByteSink> create_file(const std::string& path, Access access);

// Replaces whatever file is at `to`, in one step.
void move_file(const std::string& from, const std::string& to);

// Opens the path if it names a device or a pipe, which must be written in place; null for anything else.
std::unique_ptr<ByteSink> open_device(const std::string& path);

}  // namespace prof::platform
