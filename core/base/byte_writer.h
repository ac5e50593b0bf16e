#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace prof {

// Writes what ByteReader reads.
class ByteWriter {
 public:
  const std::string& data() const { return data_; }

  void bytes(std::string_view bytes) { data_ += bytes; }

  template <class Value>
  void fixed(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    data_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) data_ += static_cast<char>(value | 0x80);
    data_ += static_cast<char>(value);
  }

  // A difference modulo 2^64: short when it is near zero on either side.
  void delta(std::uint64_t difference) { varint((difference << 1) ^ (0 - (difference >> 63))); }

  void string(std::string_view text) {
    varint(text.size());
    bytes(text);
  }

 private:
  std::string data_;
};

}  // namespace prof
