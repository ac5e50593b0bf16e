#pragma once

#include <cstdint>
#include <string_view>

#include "core/calls/patching/stopped_threads.h"

namespace prof {

// `bytes` are at `address` in the target, where other code was expected. If they are a jump that was left by a prof
// which has since died, this takes out all the hooks of that prof's block of stubs, and returns true.
bool remove_abandoned_hooks(TargetMemory& target, const StoppedThreads& threads, std::uint64_t address,
                            std::string_view bytes);

}  // namespace prof
