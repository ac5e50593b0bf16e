// A function's table of landing pads.

#include "symbolize/code/landing_pads.h"

#include "tests/fuzz/fuzz_target.h"

namespace prof::test {

void try_input(std::string_view bytes) { landing_pads(bytes, 0x5000, 0x1000); }

}  // namespace prof::test
