#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/profile/ids.h"

namespace prof::platform {

// Reads the memory of the thread's process, as far as it is mapped. Returns how many of the bytes it has filled; if
// none, errno says why.
std::size_t read_memory(Tid tid, std::uint64_t address, std::span<char> bytes);

// The same for up to `limit` bytes.
std::string read_stack(Tid tid, std::uint64_t stack_pointer, std::size_t limit);

}  // namespace prof::platform
