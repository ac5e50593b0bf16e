#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "core/profile/ids.h"

namespace prof {

// Fills the bytes from an address of another process. False unless all of them could be read.
using ReadMemory = std::function<bool(std::uint64_t address, std::span<char> bytes)>;

// A running thread's stack as it is now, from that address to its base. Empty if it cannot be read.
using ReadLiveStack = std::function<std::string(Tid, std::uint64_t address)>;

}  // namespace prof
