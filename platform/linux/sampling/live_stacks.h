#pragma once

#include "core/record/read_memory.h"

namespace prof::platform {

// It never stops the thread, and never reads past the mapping that the stack is in. A page that had not been touched is
// afterwards mapped to the kernel's page of zeros, so the kernel's later copies of the stack no longer stop at it.
ReadLiveStack make_live_stack_reader();

}  // namespace prof::platform
