#include "platform/make_sampler.h"

#include "platform/linux/sampling/perf/perf_event.h"
#include "platform/linux/sampling/perf/perf_sampler.h"
#include "platform/linux/sampling/ptrace/ptrace_sampler.h"

namespace prof::platform {

std::unique_ptr<Sampler> make_sampler(const SamplerOptions& options, EventQueue& events) {
  using Method = SamplerOptions::Method;
  raise_open_file_limit();
  try {
    if (options.method != Method::Ptrace) return std::make_unique<PerfSampler>(options, events);
  } catch (const PerfForbidden& refusal) {
    if (options.method == Method::Perf)
      throw Error(refusal.what(), refusal.hint() + "\nor use --sampler ptrace; `prof doctor` shows what works");
    events.push({{},
                 Noted{std::string(refusal.what()) +
                       ". Using ptrace, which stops a running thread for each sample, slows it by a few percent, shows "
                       "no kernel frames and can miss very short threads; "
                       "`prof doctor` says how to allow perf events"}});
  }
  return std::make_unique<PtraceSampler>(options, events);
}

}  // namespace prof::platform
