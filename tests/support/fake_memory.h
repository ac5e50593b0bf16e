#pragma once

#include <cstring>
#include <string>

#include "core/record/remote_memory.h"

namespace prof::test {

// 64 KB of another process's memory, which starts as zeros.
class FakeMemory {
 public:
  static constexpr std::uint64_t start = 0x10'0000;

  void put(std::uint64_t address, std::string_view bytes) { bytes_.replace(address - start, bytes.size(), bytes); }
  template <class Value = std::uint64_t>
  void set(std::uint64_t address, std::type_identity_t<Value> value) {
    put(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  bool read(std::uint64_t address, std::span<char> bytes) const {
    const std::uint64_t offset = address - start;
    return offset < bytes_.size() && bytes_.copy(bytes.data(), bytes.size(), offset) == bytes.size();
  }
  RemoteMemory remote() const {
    return RemoteMemory([this](std::uint64_t address, std::span<char> bytes) { return read(address, bytes); });
  }

 private:
  std::string bytes_ = std::string(0x1'0000, '\0');
};

}  // namespace prof::test
