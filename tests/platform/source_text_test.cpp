#include "platform/source_text.h"

#include "core/base/error.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::string_literals;
using platform::decode_source;
using Lines = std::vector<std::string>;

// Of characters that need only one byte of a unit.
std::string utf16(std::string_view latin1, bool is_big_endian = false) {
  std::string bytes;
  for (const char letter : latin1) bytes += is_big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return bytes;
}

void check_decodes(const std::string& bytes, const std::string& encoding, const Lines& lines,
                   std::size_t bad_line = 0) {
  CAPTURE(encoding);
  const platform::SourceText text = decode_source(bytes, encoding);
  CHECK(text.lines == lines);
  CHECK(text.first_bad_line == bad_line);
}

TEST_CASE("source has the same lines with every line end and byte order mark") {
  const Lines lines{"a", "", "\tgrün"};
  for (const char* bytes : {"a\n\n\tgrün\n", "a\r\n\r\n\tgrün", "a\r\r\tgrün\r"}) check_decodes(bytes, "UTF-8", lines);
  // A mark overrides the encoding that is named.
  const std::string named = GENERATE("UTF-8", "windows-1252");
  check_decodes("\xef\xbb\xbf"s + "a\n\n\tgrün", named, lines);
  check_decodes("\xff\xfe" + utf16("a\r\n\r\n\tgr\xfcn"), named, lines);
  check_decodes("\xfe\xff" + utf16("a\n\n\tgr\xfcn", true), named, lines);
}

TEST_CASE("source is decoded by the name of its encoding") {
  for (const char* name : {"windows-1252", "CP1252"}) check_decodes("\x93\x80\xe9\x94", name, {"“€é”"});
  check_decodes("\xa4", "latin1", {"¤"});
  check_decodes("\xa4", "ISO-8859-15", {"€"});
  check_decodes("\xc4\xe0", "windows-1251", {"Да"});
  check_decodes("\xf9\xe0", "windows-1255", {"שא"});
  check_decodes("\x95\x5c\x8e\xa6\n;", "shift_jis", {"表示", ";"});
  check_decodes("\xd6\xd0", "gbk", {"中"});
  check_decodes("\xc7\xd1", "cp949", {"한"});
  check_decodes(utf16("a\n") + "\x3d\xd8\x00\xde"s, "utf-16le", {"a", "😀"});
  CHECK(decode_source(std::string(10000, '\xe9'), "latin1").lines.front().size() == 20000);
  for (const char* name : {"klingon", "cp", "cp99999", "windows-1252x"})
    CHECK_THROWS_AS(decode_source("a", name), Error);
}

TEST_CASE("bytes that do not decode are escaped, and stay on their lines") {
  check_decodes("é\r\ncaf\xe9\r\n\xe2\x82\né\xf0", "UTF-8", {"é", R"(caf\xe9)", R"(\xe2\x82)", R"(é\xf0)"}, 2);
  check_decodes("\xc0\x80\xed\xa0\x80", "UTF-8", {R"(\xc0\x80\xed\xa0\x80)"}, 1);
  check_decodes("a\x95\nb", "shift_jis", {R"(a\x95)", "b"}, 1);
  // Half of a surrogate pair, and half of a unit.
  check_decodes("\xff\xfe" + utf16("a\n") + "\x3d\xd8" + utf16("\nb") + 'c', "UTF-8", {"a", R"(\x3d\xd8)", R"(b\x63)"},
                2);
}

TEST_CASE("UTF-16 with no byte order mark is not guessed, but is noticed") {
  check_decodes(utf16("ab"), "UTF-8", {"a\0b\0"s}, 1);
}

}  // namespace
}  // namespace prof::test
