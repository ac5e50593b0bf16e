#include "platform/probe_tools.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "platform/linux/probes/loader_watcher.h"
#include "platform/linux/probes/traced_memory.h"
#include "platform/linux/probes/uprobe_prober.h"
#include "platform/make_patcher.h"

namespace prof::platform {
namespace {

class MappedOwnCode final : public OwnCode {
 public:
  MappedOwnCode()
      : start_(mmap(nullptr, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) throw no_executable_memory("prof", errno);
  }
  MappedOwnCode(const MappedOwnCode&) = delete;
  ~MappedOwnCode() override { munmap(start_, size); }

  char* data() override { return static_cast<char*>(start_); }
  // The ABI has the block's own address there, whose low half tells threads apart too.
  ThreadIdPlace thread_id_place() const override { return {.offset = 0}; }

 private:
  void* start_;
};

// Stands for the patcher where prof cannot have one, so that each process gets the reason and the fallback.
class RefusingProber final : public Prober {
 public:
  explicit RefusingProber(const Error& reason) : cause_(reason.what()), hint_(reason.hint()) {}

  ProbeTechnique technique() const override { return ProbeTechnique::Patch; }
  std::unique_ptr<PlacedProbes> place(Pid /*pid*/, const LoadedCode& /*code*/, const ProbePlan& /*plan*/) override {
    throw Error(cause_, hint_);
  }
  std::uint64_t cost_ns() const override { return 0; }

 private:
  std::string cause_;
  std::string hint_;
};

}  // namespace

std::unique_ptr<OwnCode> make_own_code() { return std::make_unique<MappedOwnCode>(); }

ProbeTools make_probe_tools(const ProbeOptions& options, EventQueue& events) {
  const TickClock clock;
  ProbeTools tools{watch_loaders(options.plan_export_hooks, clock, events)};
  const auto make_uprobes = [times_calls = options.times_calls, &events] {
    return make_uprobe_prober(times_calls, events);
  };
  if (options.technique == ProbeTechnique::Uprobe) {
    tools.prober = make_uprobes();
    return tools;
  }
  try {
    const auto open = [](Pid pid) { return std::make_unique<TracedMemory>(pid); };
    tools.prober = make_patcher({open}, clock, options.times_calls, events);
  } catch (const Error& error) {
    if (options.technique) throw;
    tools.prober = std::make_unique<RefusingProber>(error);
  }
  if (!options.technique) tools.make_fallback = make_uprobes;
  return tools;
}

}  // namespace prof::platform
