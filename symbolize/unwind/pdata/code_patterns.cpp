#include "symbolize/unwind/pdata/code_patterns.h"

#include <algorithm>
#include <string>

#include "core/base/byte_reader.h"
#include "symbolize/code/encoding.h"

namespace prof {
namespace {

using namespace std::string_view_literals;
using Exit = EpilogTail::Exit;

constexpr unsigned rex_w = 8;
constexpr unsigned rex_b = 1;
constexpr unsigned pop = 0x58;  // plus the register
constexpr unsigned ret = 0xc3;
constexpr unsigned ret_and_free = 0xc2;
constexpr unsigned jump_near = 0xe9;
constexpr unsigned jump_short = 0xeb;

bool skip(std::string_view& code, std::string_view bytes) {
  if (!code.starts_with(bytes)) return false;
  code.remove_prefix(bytes.size());
  return true;
}

unsigned skip_rex(std::string_view& code) {
  const unsigned prefix = byte_at(code, 0);
  if ((prefix & 0xf0U) != 0x40) return 0;
  code.remove_prefix(1);
  return prefix;
}

std::vector<Register> skip_pops(std::string_view& code) {
  std::vector<Register> pops;
  for (std::string_view rest = code; pops.size() < 16; code = rest.substr(1), rest = code) {
    const unsigned rex = skip_rex(rest);
    const unsigned low_bits = byte_at(rest, 0) - pop;
    if (low_bits >= 8) break;
    pops.push_back(static_cast<Register>(low_bits + (rex & rex_b ? 8 : 0)));
  }
  return pops;
}

// `end` is the address just after the code.
template <class Distance>
std::optional<EpilogTail> direct_jump(std::string_view code, std::uint64_t end) {
  if (code.size() <= sizeof(Distance)) return std::nullopt;
  ByteReader operand(code.substr(1));
  const std::int64_t distance{operand.fixed<Distance>()};
  return EpilogTail{.exit = Exit::DirectJump, .target = end - operand.remaining() + distance};
}

std::optional<EpilogTail> match_exit(std::string_view code, std::uint64_t end) {
  skip(code, "\xc5\xf8\x77");                   // LLVM puts vzeroupper after the pops
  if (!skip(code, "\xf3")) skip(code, "\xf2");  // rep ret; bnd ret, bnd jmp
  const unsigned rex = skip_rex(code);
  const unsigned opcode = byte_at(code, 0);
  if (opcode == ret || opcode == ret_and_free) return EpilogTail{.exit = Exit::Leaves};
  if (opcode == jump_near) return direct_jump<std::int32_t>(code, end);
  if (opcode == jump_short) return direct_jump<std::int8_t>(code, end);

  const ModRm operand{byte_at(code, 1)};
  if (opcode != ModRm::indirect_opcode || operand.operation() != ModRm::jump) return std::nullopt;
  return EpilogTail{.exit = rex & rex_w || operand.is_rip_relative() ? Exit::Leaves : Exit::IndirectJump};
}

}  // namespace

std::optional<EpilogTail> match_epilog_tail(std::string_view code, std::uint64_t address) {
  const std::uint64_t end = address + code.size();
  std::vector<Register> pops = skip_pops(code);
  std::optional<EpilogTail> tail = match_exit(code, end);
  if (tail) tail->pops = std::move(pops);
  return tail;
}

std::vector<Register> pushed_by_stack_probe(std::string_view code_before, std::string_view code) {
  // libgcc's and compiler-rt's differ only in between.
  constexpr auto opening = "\x51\x50\x48\x3d\x00\x10\x00\x00"sv;  // push rcx; push rax; cmp rax, 4096
  constexpr auto closing = "\x58\x59\xc3"sv;                      // pop rax; pop rcx; ret

  const std::size_t here = std::min(code_before.size(), longest_pattern);
  const std::string around =
      std::string(code_before.substr(code_before.size() - here)).append(code, 0, longest_pattern);
  const std::size_t first_push = around.rfind(opening, here);
  const std::size_t first_pop = around.find(closing, first_push);
  if (first_pop == std::string::npos || here == first_push || here > first_pop + 1) return {};
  if (here == first_push + 1 || here == first_pop + 1) return {Register::Rcx};
  return {Register::Rax, Register::Rcx};
}

}  // namespace prof
