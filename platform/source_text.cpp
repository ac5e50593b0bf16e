#include "platform/source_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text/line_ends.h"
#include "core/base/text/split.h"
#include "platform/text_decoder.h"

namespace prof::platform {
namespace {

struct ByteOrderMark {
  std::string_view bytes;
  const char* encoding;
};
constexpr std::array<ByteOrderMark, 3> byte_order_marks{
    {{"\xef\xbb\xbf", "UTF-8"}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}}};

std::unique_ptr<TextDecoder> decoder_for(const std::string& encoding) {
  std::unique_ptr<TextDecoder> decoder = open_text_decoder(encoding);
  if (decoder) return decoder;
  throw Error(fmt::format("this system knows no encoding called '{}'", encoding),
              "give --source-encoding a name such as windows-1252, iso-8859-15, shift_jis, gbk, cp949 or utf-16le",
              ErrorKind::Usage);
}

// The size in bytes of the encoding's code unit, which is that of its NUL.
std::size_t code_unit_size(TextDecoder& decoder) {
  for (const std::size_t size : {1, 2, 4}) {
    std::string text;
    if (decoder.decode(std::string(size, '\0'), text) == size) return size;
  }
  return 1;
}

}  // namespace

SourceText decode_source(std::string_view bytes, const std::string& encoding) {
  SourceText source{.encoding = encoding};
  for (const ByteOrderMark& mark : byte_order_marks) {
    if (!bytes.starts_with(mark.bytes)) continue;
    bytes.remove_prefix(mark.bytes.size());
    source.encoding = mark.encoding;
    source.has_byte_order_mark = true;
    break;
  }
  const std::unique_ptr<TextDecoder> decoder = decoder_for(source.encoding);
  const std::size_t unit = code_unit_size(*decoder);

  std::string text;
  std::size_t first_bad = std::string::npos;
  while (!bytes.empty()) {
    bytes.remove_prefix(decoder->decode(bytes, text));
    // Skipping a whole code unit keeps the rest of a UTF-16 file aligned.
    const std::string_view invalid = bytes.substr(0, unit);
    if (!invalid.empty()) first_bad = std::min(first_bad, text.size());
    for (const char byte : invalid) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    bytes.remove_prefix(invalid.size());
  }
  // No source has a NUL, but UTF-16 that is read as another encoding is full of them.
  first_bad = std::min(first_bad, text.find('\0'));
  if (first_bad != std::string::npos)
    source.first_bad_line = 1 + std::ranges::count(with_line_ends(text.substr(0, first_bad), "\n"), '\n');

  text = with_line_ends(text, "\n");
  if (text.ends_with('\n')) text.pop_back();
  for (const std::string_view line : split(text, '\n')) source.lines.emplace_back(line);
  return source;
}

void check_source_encoding(const std::string& encoding) { decoder_for(encoding); }

}  // namespace prof::platform
