#pragma once

#include <unordered_map>
#include <vector>

#include "core/record/polling/polled_target.h"
#include "platform/linux/sampling/mapped_files.h"
#include "platform/linux/sampling/proc_thread.h"
#include "platform/linux/sampling/ptrace/thread_stopper.h"

namespace prof::platform {

class PtraceThread;

// What all processes of the ptrace sampler share.
struct PtraceShared {
  MappedFiles files;
  ThreadStopper stopper;
  std::unordered_map<Tid, PtraceThread*> threads;  // each enters and removes itself
};

class PtraceProcess final : public PolledProcess {
 public:
  PtraceProcess(Pid pid, PtraceShared& shared);

  std::string name() override;
  bool has_ended() override;
  std::vector<ListedThread> list_threads(const std::function<bool(Tid)>& is_known) override;
  ModuleListing list_modules() override;
  Mapping mapping_of(const CodeRegion& region) override;

  // The region that had this address at the latest listing, or null.
  const MemoryRegion* region_at(std::uint64_t address) const;

 private:
  Pid pid_;
  PtraceShared& shared_;
  std::uint64_t start_ticks_;
  std::vector<MemoryRegion> regions_;
};

class PtraceThread final : public PolledThread {
 public:
  PtraceThread(const PtraceProcess& process, Pid pid, Tid tid, PtraceShared& shared);
  PtraceThread(const PtraceThread&) = delete;
  ~PtraceThread() override;

  std::optional<ThreadClocks> clocks() override { return proc_.clocks(); }
  std::optional<bool> is_runnable() override { return proc_.is_runnable(); }
  BlockedStack read_blocked_stack() override { return proc_.read_blocked_stack(); }
  std::string name() override;
  std::vector<Pid> children() override;
  StopResult stop() override;
  bool is_stop_pending() const override { return shared_.stopper.is_pending(tid_); }

  Stop copy_while_stopped(const Registers& registers, bool in_call);

 private:
  const PtraceProcess& process_;
  Pid pid_;
  Tid tid_;
  PtraceShared& shared_;
  ProcThread proc_;
};

}  // namespace prof::platform
