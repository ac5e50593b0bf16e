#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/address_range.h"
#include "core/calls/patching/stopped_threads.h"
#include "core/calls/patching/target_memory.h"

// Many small reads and writes of a target's code, in few system calls. Places must be given in ascending order.
namespace prof {

struct CodeChange {
  std::uint64_t address = 0;
  std::string bytes;
  bool is_island = false;  // its last five bytes are one: see Hook
};

// The bytes of each range; empty for one that cannot be read.
std::vector<std::string> read_each(TargetMemory& target, std::span<const AddressRange> ranges);

// If prof dies during these, each change is whole or absent, and no short jump lacks its island. They return false if
// any could not be written.
bool write_jumps(TargetMemory& target, std::vector<CodeChange> jumps);
// An island at which a thread has stopped stays as it is.
bool write_originals(TargetMemory& target, std::vector<CodeChange> originals, const StoppedThreads& threads);

}  // namespace prof
