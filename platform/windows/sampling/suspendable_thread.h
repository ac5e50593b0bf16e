#pragma once

#include <string>

#include "core/record/polling/polled_target.h"
#include "platform/windows/processes/remote_process.h"
#include "platform/windows/processes/suspension.h"
#include "platform/windows/sampling/system_calls.h"

namespace prof::platform {

// What all threads are stopped with.
struct SamplingContext {
  SamplingContext();

  Suspender suspender;
  SystemCalls system_calls;
  bool has_cycles = false;
  std::string stack_buffer;  // so that nothing is allocated while a thread is stopped
};

// One thread of a target, which is stopped by suspending it.
class SuspendableThread final : public PolledThread {
 public:
  // What the handle must allow.
  static constexpr DWORD access =
      THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION | SYNCHRONIZE;

  SuspendableThread(const RemoteProcess& process, Tid tid, Handle thread, SamplingContext& context);

  std::optional<ThreadClocks> clocks() override;
  std::string name() override;
  // It is listed for as long as prof holds its handle.
  bool has_ended() override { return thread_.is_signalled(); }
  StopResult stop() override;

 private:
  void find_stack();
  std::size_t copy_stack(std::uint64_t rsp);

  const RemoteProcess& process_;
  Tid tid_;
  Handle thread_;
  SamplingContext& context_;
  SuspendHandle suspend_handle_;
  std::uint64_t teb_ = 0;
  AddressRange stack_;
};

}  // namespace prof::platform
