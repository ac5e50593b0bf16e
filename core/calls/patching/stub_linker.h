#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/calls/patching/hook.h"
#include "core/calls/patching/stub_layout.h"

namespace prof {

// Marks the start of a block of stubs.
inline constexpr std::uint64_t stub_block_magic = 0x3162'7574'666f'7270;  // "proftub1"

// One block of code for a process: the settings, the routines, each hook's stub, and how to undo the hooks.
struct LinkedStubs {
  std::string bytes;
  std::vector<std::uint64_t> addresses;  // of each hook's stub
};

// The hook's original bytes as a process has them that has loaded the module with that bias.
std::string loaded_original(const Hook& hook, std::uint64_t load_bias);

// Its size does not depend on the address or the settings. The hooks must be all 32-bit, or all 64-bit.
LinkedStubs link_stubs(std::span<const Hook> hooks, stubs::Settings settings, std::uint64_t address);

// The bytes that, written over the hook at `from`, jump to `to`. The two must be within 2 GB.
std::string jump_bytes(const Hook& hook, std::uint64_t from, std::uint64_t to);

}  // namespace prof
