#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace prof {

// Fills the bytes from an address of another process. False unless all of them could be read.
using ReadMemory = std::function<bool(std::uint64_t address, std::span<char> bytes)>;

}  // namespace prof
