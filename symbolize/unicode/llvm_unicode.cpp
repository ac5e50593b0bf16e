#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

#include <array>

#include "core/base/text/unicode.h"

namespace prof::unicode {

std::optional<Character> decode(std::string_view utf8) {
  const auto* start = reinterpret_cast<const llvm::UTF8*>(utf8.data());
  const llvm::UTF8* next = start;
  llvm::UTF32 code = 0;
  if (llvm::convertUTF8Sequence(&next, start + utf8.size(), &code, llvm::strictConversion) != llvm::conversionOK)
    return std::nullopt;
  return Character{code, static_cast<std::size_t>(next - start)};
}

std::string encode(char32_t code) {
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
  char* end = bytes.data();
  llvm::ConvertCodePointToUTF8(code, end);
  return {bytes.data(), end};
}

char32_t fold_case(char32_t code) { return llvm::sys::unicode::foldCharSimple(static_cast<int>(code)); }

std::size_t column_width(char32_t code) {
  const int width = llvm::sys::unicode::columnWidthUTF8(encode(code));
  if (width >= 0) return width;
  // LLVM gives no width to what it does not call printable. Of those, a terminal draws nothing for a formatting
  // character, and one cell for a character that is private or that it does not know.
  return llvm::sys::unicode::isFormatting(static_cast<int>(code)) ? 0 : 1;
}

}  // namespace prof::unicode
