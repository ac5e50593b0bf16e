#pragma once

#include <memory>
#include <string>

#include "core/record/polling/polled_target.h"
#include "platform/windows/processes/remote_process.h"
#include "platform/windows/processes/suspension.h"
#include "platform/windows/sampling/abilities.h"
#include "platform/windows/sampling/stop_workers.h"
#include "platform/windows/sampling/system_calls.h"

namespace prof::platform {

// What all threads are stopped with. A worker can go on using it after sampling has ended.
struct SamplingContext {
  Suspender suspender;
  SystemCalls system_calls;
  Abilities abilities;
};

// What only the sampler's own thread uses.
struct StopTools {
  std::shared_ptr<SamplingContext> context = std::make_shared<SamplingContext>();
  StopWorkers workers;
  std::string stack_buffer;
};

// One thread of a target, which is stopped by suspending it.
class SuspendableThread final : public PolledThread {
 public:
  // What the handle must allow.
  static constexpr DWORD rights =
      THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION | SYNCHRONIZE;

  SuspendableThread(std::shared_ptr<RemoteProcess> process, Tid tid, Handle thread, StopTools& tools);

  std::optional<CpuClocks> clocks() override;
  std::optional<ThreadState> state() override;
  std::string name() override;
  // It is listed for as long as prof holds its handle.
  bool has_ended() override;
  ThreadAccess access() override;
  StopResult stop(const StopRequest& request) override;
  bool is_stop_pending() const override { return tools_.workers.is_pending(tid_); }

 private:
  class Copier;

  Tid tid_;
  StopTools& tools_;
  std::shared_ptr<Copier> copier_;
};

}  // namespace prof::platform
