#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/base/address_range.h"
#include "core/calls/target_memory.h"

namespace prof {

// Allocates memory in the target that a 32-bit displacement can reach from anywhere in a module, as close to it as is
// free. It assumes that the module is smaller than 1 GB. Nothing if there is no room, or the target allows none.
std::optional<std::uint64_t> allocate_near(TargetMemory& target, AddressRange module, std::size_t size);

}  // namespace prof
