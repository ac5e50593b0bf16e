#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/base/error.h"

// What a reader accepts. Each limit is far above what prof writes, and they may only ever be raised.
namespace prof::store {

inline constexpr std::uint32_t max_chunk_size = 256U << 20;                 // before and after decompression
inline constexpr std::uint64_t max_unpacked_size = std::uint64_t{4} << 30;  // of all chunks together
inline constexpr std::size_t max_stored_depth = 1 << 17;
inline constexpr std::size_t max_text_size = 256 << 10;  // of a name, a path or an argument
inline constexpr std::size_t max_list_items = 1 << 23;   // of all the lists in a chunk or a record together
inline constexpr std::size_t max_events = 1024;
// Of one event. With the largest scale, that still fits in a sum.
inline constexpr std::int64_t max_event_total = std::int64_t{1} << 55;

// Unlike damage, which costs a chunk, this refuses the recording.
class OverLimit : public Error {
 public:
  explicit OverLimit(const std::string& what) : Error(what) {}
};

}  // namespace prof::store
