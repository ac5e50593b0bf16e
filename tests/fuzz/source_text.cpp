// Source files, in every encoding.

#include "symbolize/locate/find_source.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) { source_lines(bytes); }
