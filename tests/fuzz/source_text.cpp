// Source files, in several encodings, and the measuring and cutting of their lines.

#include "platform/source_text.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/text/letters.h"
#include "core/base/text/line_ends.h"
#include "core/base/text/printable.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  constexpr std::size_t width = 10;
  std::string ends = with_line_ends(bytes, "\n");
  if (ends.ends_with('\n')) ends.pop_back();
  const std::size_t lines = 1 + std::ranges::count(ends, '\n');

  for (const char* encoding : {"UTF-8", "windows-1252", "shift_jis", "UTF-16LE"}) {
    const platform::SourceText text = platform::decode_source(bytes, encoding);
    // Bytes that do not decode move no line.
    if (!text.encoding.starts_with("UTF-16") && text.lines.size() != lines) std::abort();
    if (text.first_bad_line > text.lines.size()) std::abort();
    for (const std::string& line : text.lines) {
      if (display_width(cut_to_width(printable(line), width)) > width) std::abort();
    }
  }
}
