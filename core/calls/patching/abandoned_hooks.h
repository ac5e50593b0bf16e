#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/calls/patching/stopped_threads.h"
#include "core/calls/patching/stub_layout.h"

namespace prof {

// The stubs that some prof has put in the target, as its memory describes them.
struct StubBlock {
  AddressRange range;
  stubs::Settings settings;

  // Whether `bytes`, which are at `address`, are a jump into this block.
  bool is_target_of(std::uint64_t address, std::string_view bytes) const;
};

// `bytes` are at `address` in the target, where other code was expected. Nothing unless they jump to a prof's stub.
std::optional<StubBlock> find_stub_block(TargetMemory& target, std::uint64_t address, std::string_view bytes);
// Whether the prof that made it has died. Another process may have its ID by now, as Windows reuses them quickly.
bool is_abandoned(const TargetMemory& target, const StubBlock& block);
// Takes out every hook that leads to the block. False if there was none, or if the code could not be written.
bool remove_hooks(TargetMemory& target, const StoppedThreads& threads, const StubBlock& block);

}  // namespace prof
