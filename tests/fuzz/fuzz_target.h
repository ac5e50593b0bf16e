#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/base/error.h"

// Each file of this folder is a libFuzzer program, and defines this. An Error is a fair answer to bad input; any other
// exception, a sanitiser's report or a hang is a finding.
namespace prof::test {
void try_input(std::string_view bytes);
}

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    prof::test::try_input({reinterpret_cast<const char*>(data), size});
  } catch (const prof::Error&) {
    return 0;
  }
  return 0;
}
