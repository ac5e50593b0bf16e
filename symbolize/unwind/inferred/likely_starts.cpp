#include "symbolize/unwind/inferred/likely_starts.h"

#include <cstring>
#include <utility>

#include "symbolize/code/encoding.h"
#include "symbolize/code/padding.h"

namespace prof {
namespace {

constexpr std::uint64_t block_size = 4096;
// A static function is used only by its own file, whose code lies together.
constexpr std::uint64_t reach = 64 << 10;
constexpr std::size_t most_candidates = 3;

// The bytes before the 32-bit distance, if the code starts with a direct call or a rip-relative lea; otherwise 0.
// These are sought at every byte, as nothing tells where instructions begin. A chance match seldom leads to nearby
// code.
std::size_t opcode_size(std::string_view code) {
  constexpr unsigned call = 0xe8;
  constexpr unsigned lea = 0x8d;
  const bool is_64_bit = byte_at(code, 0) == 0x48 || byte_at(code, 0) == 0x4c;
  if (is_64_bit && byte_at(code, 1) == lea && ModRm{byte_at(code, 2)}.is_rip_relative()) return 3;
  return byte_at(code, 0) == call ? 1 : 0;
}

// 32-bit code takes a function's address in ways that cannot be told from any other number. So a function is also taken
// to start at each aligned address that follows int3, or a return and nops.
bool follows_padding(std::string_view before, char first) {
  if (first == padding_byte || first == '\x90') return false;
  if (before.ends_with(padding_byte)) return true;
  before = before.substr(0, before.find_last_not_of('\x90') + 1);
  constexpr std::size_t popping_return_size = 3;
  return before.ends_with('\xc3') || (before.size() >= popping_return_size && before.ends_with('\0') &&
                                      before[before.size() - popping_return_size] == '\xc2');
}

}  // namespace

void LikelyStarts::scan(std::uint64_t block) {
  const std::string bytes = read_(block, block_size + longest_call);
  constexpr std::size_t function_alignment = 16;
  for (std::size_t at = 0; at < bytes.size(); at += function_alignment) {
    const std::string_view code = bytes;
    if (starts_with_endbr(code.substr(at)) || (arch_.is_32_bit() && follows_padding(code.substr(0, at), code[at])))
      starts_.insert(block + at);
  }
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::size_t size = opcode_size(std::string_view(bytes).substr(at));
    std::int32_t distance = 0;
    if (size == 0 || at + size + sizeof distance > bytes.size()) continue;
    std::memcpy(&distance, bytes.data() + at + size, sizeof distance);
    if (distance != 0 && static_cast<std::uint64_t>(distance) + 2 * reach < 4 * reach)
      starts_.insert(block + at + size + sizeof distance + distance);
  }
}

std::vector<std::uint64_t> LikelyStarts::up_to(std::uint64_t address) {
  if (const ListSymbols list = std::exchange(list_symbols_, {})) {
    for (const std::uint64_t start : list()) starts_.insert(start);
  }
  const std::uint64_t first = (address - std::min(address, reach)) / block_size * block_size;
  for (std::uint64_t offset = 0; offset <= 2 * reach; offset += block_size) {
    if (scanned_blocks_.insert(first + offset).second) scan(first + offset);
  }
  std::vector<std::uint64_t> nearest;
  for (auto start = std::make_reverse_iterator(starts_.upper_bound(address));
       start != starts_.rend() && address - *start <= reach && nearest.size() < most_candidates; ++start)
    nearest.push_back(*start);
  return nearest;
}

}  // namespace prof
