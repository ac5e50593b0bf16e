#include "core/base/text/printable.h"

#include "tests/support/catch.h"

namespace prof {

TEST_CASE("printable text keeps every letter and shows control codes and broken UTF-8") {
  CHECK(printable("größe 名前 🎵") == "größe 名前 🎵");
  CHECK(printable("a\nb\x1b[31m\x7f") == "a\\x0ab\\x1b[31m\\x7f");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");           // a C1 control code
  CHECK(printable("\xc0\xaf") == "\\xc0\\xaf");           // overlong
  CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");  // a surrogate
  CHECK(printable("caf\xe9") == "caf\\xe9");
}

}  // namespace prof
