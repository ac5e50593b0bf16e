#include "platform/make_sampler.h"

#include <fmt/core.h>

#include "core/record/polling/polling_sampler.h"
#include "platform/linux/processes/given_state.h"
#include "platform/linux/sampling/live_stacks.h"
#include "platform/linux/sampling/perf/perf_event.h"
#include "platform/linux/sampling/perf/perf_sampler.h"
#include "platform/linux/sampling/ptrace/ptrace_target.h"

namespace prof::platform {
namespace {

constexpr const char* using_ptrace =
    ". Using ptrace, which stops a running thread for each sample, slows it by 5% to 15%, shows no kernel frames "
    "and can miss very short threads";

SamplingBackend choose_sampler(const SamplerOptions& options, EventQueue& events) {
  using Method = SamplerOptions::Method;
  const bool reads_python = options.make_interpreter_reader != nullptr;
  if (reads_python && options.method == Method::Auto) {
    events.push({{}, Noted{std::string("--python must read a thread's frames while it is stopped") + using_ptrace}});
  }
  try {
    if (options.method != Method::Ptrace && !reads_python) return make_perf_sampler(options, events);
  } catch (const PerfForbidden& refusal) {
    if (!options.events.empty()) {
      throw Error(fmt::format("{} cannot be sampled, as {}", options.events.front().name, refusal.what()),
                  refusal.hint() + "\nor leave out -e: the ptrace sampler can still sample time");
    }
    if (options.method == Method::Perf)
      throw Error(refusal.what(), refusal.hint() + "\nor use --sampler ptrace; `prof doctor` shows what works");
    events.push(
        {{}, Noted{refusal.what() + std::string(using_ptrace) + "; `prof doctor` says how to allow perf events"}});
  }
  return make_polling_sampler(make_ptrace_target(options.asks_runtimes, events), options, real_time(), events);
}

}  // namespace

std::vector<SamplerOptions::Method> sampling_methods() {
  return {SamplerOptions::Method::Perf, SamplerOptions::Method::Ptrace};
}

SamplingBackend make_sampler(const SamplerOptions& options, EventQueue& events) {
  raise_open_file_limit();
  SamplingBackend backend = choose_sampler(options, events);
  backend.read_live_stack = make_live_stack_reader();
  return backend;
}

}  // namespace prof::platform
