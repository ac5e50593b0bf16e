#pragma once

#include <string>

namespace prof::test {

// The C++ source of a plugin of random functions, with loops, switches, computed gotos, tail calls, indirect calls,
// exceptions, floating point and locals in the red zone. Its print_results prints a line with a checksum of all that
// plugin_round computed, and then the name and number of calls of each function that counts its own.
std::string random_library(unsigned seed);

}  // namespace prof::test
