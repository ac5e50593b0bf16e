#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

// The little of x86's encoding that is read where a disassembler cannot help: backwards, or at every sample.
namespace prof {

inline unsigned byte_at(std::string_view code, std::size_t index) {
  return index < code.size() ? static_cast<std::uint8_t>(code[index]) : 0;
}

struct ModRm {
  static constexpr unsigned indirect_opcode = 0xff;  // operation() then says which of these it is
  static constexpr unsigned call = 2;
  static constexpr unsigned jump = 4;
  unsigned byte;

  unsigned mode() const { return byte >> 6U; }
  unsigned operation() const { return byte >> 3U & 7U; }
  bool has_sib() const { return mode() != 3 && (byte & 7U) == 4; }
  bool is_rip_relative() const { return mode() == 0 && (byte & 7U) == 5; }

  // Of the ModRM byte and all that follows it.
  std::size_t operand_size(unsigned sib) const {
    const bool lacks_base = is_rip_relative() || (mode() == 0 && has_sib() && (sib & 7U) == 5);
    const std::size_t displacement = mode() == 2 || lacks_base ? 4 : mode() == 1;
    return 1 + has_sib() + displacement;
  }
};

// With -fcf-protection, one of these starts every function whose address is taken.
inline constexpr std::string_view endbr64 = "\xf3\x0f\x1e\xfa";
inline constexpr std::string_view endbr32 = "\xf3\x0f\x1e\xfb";

inline bool starts_with_endbr(std::string_view code) { return code.starts_with(endbr64) || code.starts_with(endbr32); }

inline constexpr std::size_t longest_call = 7;  // without prefixes

// Whether the bytes end with a call instruction, as those before a return address do.
inline bool ends_with_call(std::string_view code) {
  constexpr unsigned call_near = 0xe8;
  for (std::size_t size = 2; size <= longest_call && size <= code.size(); ++size) {
    const std::string_view call = code.substr(code.size() - size);
    if (byte_at(call, 0) == call_near && size == 5) return true;
    const ModRm operand{byte_at(call, 1)};
    const bool is_indirect_call = byte_at(call, 0) == ModRm::indirect_opcode && operand.operation() == ModRm::call;
    if (is_indirect_call && size == 1 + operand.operand_size(byte_at(call, 2))) return true;
  }
  return false;
}

// Where it leads, if the bytes end with a direct call. `end` is the address just after them.
inline std::optional<std::uint64_t> direct_call_target(std::string_view code, std::uint64_t end) {
  std::int32_t distance = 0;
  if (code.size() <= sizeof distance || code[code.size() - sizeof distance - 1] != '\xe8') return std::nullopt;
  std::memcpy(&distance, code.data() + code.size() - sizeof distance, sizeof distance);
  return end + distance;
}

}  // namespace prof
