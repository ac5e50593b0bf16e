// Source files, in every encoding, and the measuring and cutting of their lines.

#include <cstdlib>

#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "symbolize/locate/find_source.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  constexpr std::size_t width = 10;
  for (const std::string& line : source_lines(bytes)) {
    if (display_width(cut_to_width(printable(line), width)) > width) std::abort();
  }
}
