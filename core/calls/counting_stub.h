#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/calls/probe_plan.h"

// The x86-64 code that a patch adds to a process. Addresses here are the process's own.
namespace prof {

// No stub is longer. Counting takes 25 bytes, and relocated code at most 45: two short branches widened to 12, an
// emulated call of up to 28, and the jump back.
inline constexpr std::size_t stub_room = 96;

struct StubAddresses {
  std::uint64_t module_base = 0;  // what is added to the plan's addresses
  std::uint64_t stub = 0;
  std::uint64_t counter = 0;
};

// Code that atomically adds one to a 64-bit counter, runs the site's relocated instructions, and goes on in the
// function. It preserves every register and flag, and calls nothing.
std::string counting_stub(const PatchSite& site, const StubAddresses& addresses);

// The `patch_jump_size` bytes that, written at `from`, jump to `to`. The two must be within 2 GB.
std::string patch_jump(std::uint64_t from, std::uint64_t to);

}  // namespace prof
