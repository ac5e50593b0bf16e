#pragma once

#include <cstdint>

namespace prof {

// The addresses from `start` up to, but not including, `end`.
struct AddressRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  static constexpr AddressRange sized(std::uint64_t start, std::uint64_t size) { return {start, start + size}; }

  constexpr std::uint64_t size() const { return end - start; }
  constexpr bool contains(std::uint64_t address) const { return address >= start && address < end; }
  constexpr bool overlaps(const AddressRange& other) const { return start < other.end && other.start < end; }
  bool operator==(const AddressRange&) const = default;
};

}  // namespace prof
