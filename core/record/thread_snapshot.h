#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/profile/arch.h"
#include "core/record/runtime_frame.h"
#include "core/record/stack_bytes.h"

namespace prof {

struct Registers {
  std::array<std::uint64_t, max_register_count> values{};

  std::uint64_t& operator[](Register name) { return values[static_cast<std::size_t>(name)]; }
  std::uint64_t operator[](Register name) const { return values[static_cast<std::size_t>(name)]; }
};

// Reads the words of a copied stack by the addresses that they had in the target. The bytes must outlive it.
class StackReader {
 public:
  StackReader(std::string_view bytes, std::uint64_t start, std::size_t word_size)
      : bytes_(bytes.data()),
        start_(start),
        offset_limit_(bytes.size() < word_size ? 0 : bytes.size() - word_size + 1),
        word_size_(word_size) {}

  // Nothing unless the whole word was copied.
  std::optional<std::uint64_t> read(std::uint64_t address) const {
    const std::uint64_t offset = address - start_;
    if (offset >= offset_limit_) {
      last_miss_ = address;
      return std::nullopt;
    }
    return word_size_ == sizeof(std::uint64_t) ? load<std::uint64_t>(offset) : load<std::uint32_t>(offset);
  }

  // The address of the latest read that gave nothing, or 0.
  std::uint64_t last_miss() const { return last_miss_; }

 private:
  template <class Word>
  std::uint64_t load(std::uint64_t offset) const {
    Word word = 0;
    std::memcpy(&word, bytes_ + offset, sizeof word);
    return word;
  }

  const char* bytes_;
  std::uint64_t start_;
  std::uint64_t offset_limit_;  // the first offset at which no whole word starts
  std::size_t word_size_;
  mutable std::uint64_t last_miss_ = 0;
};

// Why a copy of a stack has no more bytes.
enum class CopyEnd : std::uint8_t {
  StackBase,
  Limit,       // it is as large as the sampler's copies get
  AbsentPage,  // the kernel found no page there: the stack's base, or a page that has never been touched
};

// A thread's user-mode state at one instant: all that an unwinder may know of it.
struct ThreadSnapshot {
  Registers registers;
  StackBytes stack;  // the bytes from the stack pointer upward; they may stop short of the stack's base
  // Otherwise only the instruction and stack pointers are known, which is all that Linux tells of a blocked thread.
  bool knows_all_registers = true;
  Arch arch = x86_64;
  InterpreterStack interpreter;  // with --python
  CopyEnd copy_end = CopyEnd::StackBase;

  std::uint64_t instruction_pointer() const { return registers[arch.instruction_pointer]; }
  std::uint64_t stack_pointer() const { return registers[arch.stack_pointer]; }

  // A 64-bit kernel gives 32-bit code's registers with whatever is in their upper halves.
  void narrow_to_32_bit() {
    arch = x86_32;
    for (std::uint64_t& value : registers.values) value %= end_of_32_bit_addresses;
  }

  StackReader stack_reader() const { return {stack.view(), stack_pointer(), arch.word_size}; }
  // The word at an address, if it was copied.
  std::optional<std::uint64_t> read(std::uint64_t address) const { return stack_reader().read(address); }
};

}  // namespace prof
