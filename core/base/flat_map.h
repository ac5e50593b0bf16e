#pragma once

#include <tsl/robin_map.h>

#include <cstddef>
#include <cstdint>

namespace prof {

// Addresses and IDs differ in few bits, and the table below uses the lowest bits of a hash.
struct MixedHash {
  std::size_t operator()(std::uint64_t key) const noexcept {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    return key ^ key >> 32;
  }
};

// For what is looked up at every frame of every sample: one cache miss, where std::unordered_map has two or three.
// Adding an entry moves the others.
template <class Key, class Value>
using FlatMap = tsl::robin_map<Key, Value, MixedHash>;

}  // namespace prof
