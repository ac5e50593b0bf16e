#pragma once

#include "core/record/polling/thread_inspector.h"
#include "platform/linux/descriptor.h"

namespace prof::platform {

// Inspects a thread through /proc. It keeps the files open where the limit allows, so that asking again is cheap.
class ProcThread final : public ThreadInspector {
 public:
  ProcThread(Pid pid, Tid tid);

  std::optional<CpuClocks> clocks() override;
  std::optional<ThreadState> state() override;
  // The snapshot has only rip and rsp.
  BlockedStack read_blocked_stack() override;

 private:
  Pid pid_;
  Tid tid_;
  Descriptor schedstat_;
  // These are opened when first needed.
  Descriptor stat_;
  Descriptor syscall_;
};

}  // namespace prof::platform
