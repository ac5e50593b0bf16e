#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/base/helper_process.h"

namespace prof::platform {

// A corrupt debug file can make its reader allocate without end. The helper then dies, and the machine does not swap.
inline constexpr std::uint64_t helper_memory_limit = std::uint64_t{8} << 30;

// Runs another prof with these arguments. Its standard error is dropped and Ctrl-C does not reach it. On Linux it also
// dies with the thread that called this. Safe to call from several threads. Throws Error if it cannot be started.
std::unique_ptr<HelperProcess> start_helper_process(const std::vector<std::string>& arguments);

// Of the calling thread, for good.
void lower_thread_priority(LowPriority priority);

}  // namespace prof::platform
