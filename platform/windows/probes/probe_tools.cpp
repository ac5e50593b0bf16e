#include "platform/probe_tools.h"

#include "core/calls/probe_code.h"
#include "platform/make_patcher.h"
#include "platform/windows/probes/loader_watcher.h"
#include "platform/windows/probes/process_memory.h"

namespace prof::platform {
namespace {

class AllocatedOwnCode final : public OwnCode {
 public:
  AllocatedOwnCode() : start_(VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_EXECUTE_READWRITE)) {
    if (start_) return;
    throw Error("prof may have no executable memory for stubs: " + error_text(GetLastError()),
                "turn Arbitrary Code Guard off for prof.exe, under Exploit protection in Windows Security");
  }
  AllocatedOwnCode(const AllocatedOwnCode&) = delete;
  ~AllocatedOwnCode() override { VirtualFree(start_, 0, MEM_RELEASE); }

  char* data() override { return static_cast<char*>(start_); }
  ThreadIdPlace thread_id_place() const override { return teb_thread_id; }

 private:
  void* start_;
};

}  // namespace

std::unique_ptr<OwnCode> make_own_code() { return std::make_unique<AllocatedOwnCode>(); }

ProbeTools make_probe_tools(const ProbeOptions& options, EventQueue& events) {
  if (options.technique == ProbeTechnique::Uprobe)
    throw Error("Windows has no uprobes", "leave out --probes", ErrorKind::Usage);
  const TickClock clock;
  const auto suspender = std::make_shared<Suspender>();
  const auto open = [suspender](Pid pid) { return std::make_unique<ProcessMemory>(pid, suspender.get()); };
  const auto announce = [&events, code = std::make_shared<ProbeCode>()](Pid pid, AddressRange stubs) {
    events.push({{}, CodeMapped{pid, {stubs.start, stubs.end, 0, code}}});
  };
  return {watch_loaders(suspender, clock, events), make_patcher({open, announce}, clock, options.times_calls, events)};
}

}  // namespace prof::platform
