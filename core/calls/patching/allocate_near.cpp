#include "core/calls/patching/allocate_near.h"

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

std::optional<NearCode> allocate_near(TargetMemory& target, AddressRange module, std::size_t size) {
  const std::uint64_t block = round_up(size, TargetMemory::allocation_alignment);
  const std::uint64_t start = round_down(module.start, TargetMemory::allocation_alignment);
  const std::uint64_t end = round_up(module.end, TargetMemory::allocation_alignment);
  // Below it first, because on Linux a program's heap grows into the room above it, and the stack into that above the
  // libraries.
  for (const bool is_below : {true, false}) {
    for (std::uint64_t distance = 0; distance + block < furthest_distance;
         distance += std::max(block, round_down(distance / stride_divisor, block))) {
      // Address 0 would ask the system to choose, and a module that is loaded low has nothing further below it.
      if (is_below && start <= block + distance) break;
      const std::uint64_t address = is_below ? start - block - distance : end + distance;
      if (auto memory = target.allocate_at(address, size)) return NearCode{address, std::move(memory)};
    }
  }
  return std::nullopt;
}

bool is_near(AddressRange code, AddressRange module) {
  return code.start + furthest_distance >= module.start && code.end <= module.end + furthest_distance;
}

}  // namespace prof
