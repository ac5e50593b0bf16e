#include "platform/make_sampler.h"

#include "platform/linux/perf/perf_sampler.h"

namespace prof::platform {

std::unique_ptr<Sampler> make_sampler(const SamplerOptions& options, EventQueue& events) {
  raise_open_file_limit();
  return std::make_unique<PerfSampler>(options, events);
}

}  // namespace prof::platform
