#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

#include "core/base/error.h"

namespace prof {

// Reads bytes from outside, front to back. Every read is checked, and throws Error where the data runs out or is out
// of range. Fixed-size values are little-endian, as on every machine that prof runs on.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::size_t remaining() const { return rest_.size(); }
  bool at_end() const { return rest_.empty(); }

  std::string_view bytes(std::uint64_t size) {
    if (size > rest_.size()) fail("the data ends too soon");
    const std::string_view result = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return result;
  }

  template <class Value>
  Value fixed() {
    static_assert(std::is_trivially_copyable_v<Value>);
    Value value;
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return value;
  }

  // Unsigned LEB128, at most `max`.
  std::uint64_t varint(std::uint64_t max = std::numeric_limits<std::uint64_t>::max()) {
    std::uint64_t value = 0;
    constexpr std::size_t longest = 10;
    for (std::size_t size = 0; size < longest && size < rest_.size(); ++size) {
      const auto byte = static_cast<std::uint8_t>(rest_[size]);
      value |= std::uint64_t{byte & 0x7fU} << 7 * size;
      if (byte >= 0x80) continue;
      if (value > max) break;
      rest_.remove_prefix(size + 1);
      return value;
    }
    fail("a number is cut short or out of range");
  }

  std::uint32_t varint32() { return static_cast<std::uint32_t>(varint(std::numeric_limits<std::uint32_t>::max())); }

  // A zigzag-coded difference, to be added modulo 2^64.
  std::uint64_t delta() {
    const std::uint64_t coded = varint();
    return (coded >> 1) ^ (0 - (coded & 1));
  }

  // The number of items that follow. Each takes at least a byte, which bounds what a caller allocates.
  std::size_t count() {
    const std::size_t items = varint(rest_.size());
    items_counted_ += items;
    return items;
  }
  // The sum of those so far.
  std::size_t items_counted() const { return items_counted_; }

  // A length, then that many bytes.
  std::string_view string() { return bytes(varint()); }

  // Up to a NUL, which is skipped.
  std::string_view c_string() {
    const std::string_view text = bytes(rest_.find('\0'));
    bytes(1);
    return text;
  }

 private:
  // Apart, so that the reads are small enough to be inlined.
  [[noreturn, gnu::noinline]] static void fail(const char* cause) { throw Error(cause); }

  std::string_view rest_;
  std::size_t items_counted_ = 0;
};

}  // namespace prof
