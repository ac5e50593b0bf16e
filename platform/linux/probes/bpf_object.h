#pragma once

#include <span>

namespace prof::platform {

// The ELF object that clang made of count_calls.bpf.c. The build generates the definition.
extern const std::span<const unsigned char> count_calls_object;

}  // namespace prof::platform
