#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/base/address_range.h"
#include "core/calls/patching/target_memory.h"

namespace prof {

struct NearCode {
  std::uint64_t address = 0;
  std::unique_ptr<CodeMemory> memory;
};

// Allocates code in the target that a 32-bit displacement can reach from anywhere in a module, as close to it as is
// free. It assumes that the module is smaller than 1 GB. Nothing if there is no room.
std::optional<NearCode> allocate_near(TargetMemory& target, AddressRange module, std::size_t size);

// Whether allocate_near() could have chosen that place.
bool is_near(AddressRange code, AddressRange module);

}  // namespace prof
