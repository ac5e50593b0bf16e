#pragma once

#include <span>

namespace prof {

// stub_routines.c, as the build has compiled it. It starts with room for a stubs::Settings.
extern const std::span<const unsigned char> stub_routines;
extern const std::span<const unsigned char> stub_routines_32;

}  // namespace prof
