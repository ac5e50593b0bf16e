#pragma once

#include <memory>

#include "core/record/sampler.h"

namespace prof::platform {

// Launches or attaches, and starts sampling. When it throws Error, no command is left behind.
std::unique_ptr<Sampler> start_sampler(const SamplerOptions& options);

}  // namespace prof::platform
