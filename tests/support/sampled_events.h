#pragma once

#include <vector>

#include "core/record/event.h"
#include "core/record/sampler.h"
#include "tests/support/program.h"

namespace prof::test {

// Whether the thread that drives the sampler gets a turn while the command runs.
enum class SamplerThread { Free, Stuck };

// All that this process's own sampler tells of a command, which must succeed.
std::vector<Event> events_of(const Arguments& command, const SamplerOptions& options = {},
                             SamplerThread thread = SamplerThread::Free);

}  // namespace prof::test
