#include "symbolize/locate/source_encoding.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <optional>
#include <vector>

namespace prof {
namespace {

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
constexpr std::string_view utf16_little_endian_mark = "\xff\xfe";
constexpr std::string_view utf16_big_endian_mark = "\xfe\xff";

// Source code nearly always starts with an ASCII character, and in UTF-16 the high byte of that is zero.
std::string_view missing_utf16_mark(std::string_view bytes) {
  if (bytes.size() < 2) return {};
  if (bytes[1] == '\0') return utf16_little_endian_mark;
  if (bytes[0] == '\0') return utf16_big_endian_mark;
  return {};
}

std::optional<std::string> from_utf16(std::string_view bytes) {
  const std::string marked = std::string(missing_utf16_mark(bytes)).append(bytes);
  const llvm::ArrayRef<char> whole_units(marked.data(), marked.size() - marked.size() % 2);
  std::string text;
  if (llvm::hasUTF16ByteOrderMark(whole_units) && llvm::convertUTF16ToUTF8String(whole_units, text)) return text;
  return std::nullopt;
}

bool is_utf8(std::string_view bytes) {
  const auto* start = reinterpret_cast<const llvm::UTF8*>(bytes.data());
  return llvm::isLegalUTF8String(&start, start + bytes.size());
}

// Latin-1 is the first 256 characters of Unicode, so each byte is one unit of UTF-16.
std::string from_latin_1(std::string_view bytes) {
  const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
  const std::vector<llvm::UTF16> units(start, start + bytes.size());
  std::string text;
  llvm::convertUTF16ToUTF8String(units, text);
  return text;
}

}  // namespace

std::string source_as_utf8(std::string_view bytes) {
  if (std::optional<std::string> text = from_utf16(bytes)) return std::move(*text);
  if (bytes.starts_with(utf8_mark)) bytes.remove_prefix(utf8_mark.size());
  return is_utf8(bytes) ? std::string(bytes) : from_latin_1(bytes);
}

}  // namespace prof
