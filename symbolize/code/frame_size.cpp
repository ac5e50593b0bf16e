#include "symbolize/code/frame_size.h"

#include "core/base/byte_reader.h"
#include "symbolize/code/encoding.h"

namespace prof {
namespace {

bool is_push(std::string_view bytes) {
  return (bytes.size() == 1 || (bytes.size() == 2 && bytes[0] == '\x41')) &&
         (byte_at(bytes, bytes.size() - 1) & 0xf8U) == 0x50;
}

// Of `sub rsp, N` and of `add rsp, -N`, which is shorter for 128.
std::int64_t allocated_by(std::string_view bytes) {
  if (!bytes.starts_with("\x48\x83") && !bytes.starts_with("\x48\x81")) return 0;
  const int sign = bytes[2] == '\xec' ? 1 : bytes[2] == '\xc4' ? -1 : 0;
  if (sign == 0) return 0;
  ByteReader operand(bytes.substr(3));
  return sign * std::int64_t{bytes.size() == 4 ? operand.fixed<std::int8_t>() : operand.fixed<std::int32_t>()};
}

// `and rsp, N`, or `sub rsp` or `mov rsp` with a register other than rbp.
bool moves_rsp_freely(std::string_view bytes) {
  if (bytes.starts_with("\x48\x83\xe4") || bytes.starts_with("\x48\x81\xe4")) return true;
  return bytes.size() == 3 && (byte_at(bytes, 0) & 0xfbU) == 0x48 && (bytes[1] == '\x29' || bytes[1] == '\x89') &&
         (byte_at(bytes, 2) & 0xc7U) == 0xc4 && bytes != "\x48\x89\xec";
}

}  // namespace

std::optional<std::uint64_t> fixed_frame_size(const Disassembler& disassembler, std::string_view code) {
  std::optional<std::uint64_t> size;
  bool is_in_prolog = true;
  for (const Instruction& instruction : disassembler.decode_all(code, 0)) {
    if (moves_rsp_freely(instruction.bytes)) return std::nullopt;
    if (!size) {
      if (instruction.bytes == "\x48\x89\xe5" || instruction.bytes == "\x48\x8b\xec") size = 0;  // mov rbp, rsp
    } else if (is_in_prolog) {
      *size += is_push(instruction.bytes) ? 8 : allocated_by(instruction.bytes);
      is_in_prolog = instruction.flow == Instruction::Flow::Next;
    }
  }
  return size;
}

}  // namespace prof
