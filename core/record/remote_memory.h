#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/base/byte_reader.h"
#include "core/record/read_memory.h"

namespace prof {

// Checked reads of another process's memory, which throw Error for what is not there. A read costs a system call, so
// it fetches whole pages and keeps them: make a new one whenever the memory may have changed.
class RemoteMemory {
 public:
  explicit RemoteMemory(ReadMemory read) : read_(std::move(read)) {}

  std::string bytes(std::uint64_t address, std::uint64_t size);
  template <class Value>
  Value fixed(std::uint64_t address) {
    return ByteReader(bytes(address, sizeof(Value))).fixed<Value>();
  }
  std::uint64_t word(std::uint64_t address) { return fixed<std::uint64_t>(address); }
  // Up to so many bytes, ending where the memory does.
  std::string bytes_up_to(std::uint64_t address, std::uint64_t size);
  // How the C string at that address sorts against the text, as by strcmp.
  int compare_string(std::uint64_t address, std::string_view text);

 private:
  static constexpr std::uint64_t page_size = 4096;

  ReadMemory read_;
  std::unordered_map<std::uint64_t, std::array<char, page_size>> pages_;
};

}  // namespace prof
