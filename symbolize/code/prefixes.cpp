#include "symbolize/code/prefixes.h"

namespace prof {
namespace {

// From Intel's manual, volume 2, chapter 2.
constexpr std::string_view lock = "\xf0";
constexpr std::string_view ignored_segments = "\x2e\x3e\x26\x36";
constexpr std::string_view other_legacy = "\x64\x65\x66\x67\xf2\xf3";  // fs, gs, operand and address size, repne, rep
constexpr std::string_view vex_and_evex = "\xc4\xc5\x62";

bool is_one_of(std::string_view set, char byte) { return set.find(byte) != std::string_view::npos; }
bool is_rex(char byte) { return byte >= '\x40' && byte <= '\x4f'; }

}  // namespace

Prefixes prefixes_of(std::string_view instruction) {
  Prefixes prefixes;
  for (const char byte : instruction) {
    if (is_one_of(lock, byte)) {
      prefixes.has_lock = true;
    } else if (is_one_of(ignored_segments, byte)) {
      prefixes.has_ignored_segment = true;
    } else if (!is_one_of(other_legacy, byte) && !is_rex(byte)) {
      prefixes.is_vex = is_one_of(vex_and_evex, byte);
      break;
    }
    ++prefixes.size;
  }
  return prefixes;
}

}  // namespace prof
