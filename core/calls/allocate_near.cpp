#include "core/calls/allocate_near.h"

#include <algorithm>

namespace prof {
namespace {

// A displacement reaches 2 GB. Half of that is left for the module's own size.
constexpr std::uint64_t furthest_distance = 1 << 30;
// Each try is a system call. Moving on by a sixteenth of the distance so far covers 1 GB in under 300 tries.
constexpr std::uint64_t stride_divisor = 16;

std::uint64_t round_down(std::uint64_t value, std::uint64_t unit) { return value / unit * unit; }
std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return round_down(value + unit - 1, unit); }

}  // namespace

std::optional<std::uint64_t> allocate_near(TargetMemory& target, AddressRange module, std::size_t size) {
  const std::uint64_t block = round_up(size, TargetMemory::allocation_alignment);
  const std::uint64_t start = round_down(module.start, TargetMemory::allocation_alignment);
  const std::uint64_t end = round_up(module.end, TargetMemory::allocation_alignment);
  for (std::uint64_t distance = 0; distance < furthest_distance;
       distance += std::max(block, round_down(distance / stride_divisor, block))) {
    // Address 0 would ask the system to choose, and a module that is loaded low has nothing further below it.
    const bool has_room_below = start > block + distance;
    if (has_room_below && target.allocate_at(start - block - distance, size)) return start - block - distance;
    if (target.allocate_at(end + distance, size)) return end + distance;
  }
  return std::nullopt;
}

}  // namespace prof
