#pragma once

#include <unordered_map>
#include <vector>

#include "core/record/polling/polled_target.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/mapped_files.h"
#include "platform/linux/sampling/proc_thread.h"
#include "platform/linux/sampling/process_times.h"
#include "platform/linux/sampling/ptrace/thread_stopper.h"

namespace prof::platform {

class PtraceThread;

// What all processes of the ptrace sampler share.
struct PtraceShared {
  MappedFiles files;
  ThreadStopper stopper;
  FamilyClock family{read_process_times};
  std::unordered_map<Tid, PtraceThread*> threads;  // each enters and removes itself
  std::unordered_map<Tid, Stop> stops;             // of threads that run again, until the sampler collects them
  bool is_in_tick = false;                         // stops have been asked for since it last did

  ThreadStopper::Visit copier();
  // A tick visits every thread, and those that have stopped must not wait for its end. With this between any two, a
  // stop is as long with a hundred busy threads as with two.
  void serve_stopped();
};

class PtraceProcess final : public PolledProcess {
 public:
  PtraceProcess(Pid pid, PtraceShared& shared);

  std::string name() override;
  bool has_ended() override;
  std::optional<CpuClocks> clocks() override;
  std::vector<ListedThread> list_threads(const std::function<bool(Tid)>& is_known) override;
  ModuleListing list_modules() override;
  std::optional<std::string> module_mark() override;
  std::optional<std::string> change_mark() override;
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
  PtraceThread(PtraceProcess& process, Pid pid, Tid tid, PtraceShared& shared);
  PtraceThread(const PtraceThread&) = delete;
  ~PtraceThread() override;

  std::optional<CpuClocks> clocks() override;
  std::optional<ThreadState> state() override { return proc_.state(); }
  BlockedStack read_blocked_stack() override { return proc_.read_blocked_stack(); }
  std::string name() override;
  std::vector<Pid> children() override { return list_children(pid_, tid_); }
  ThreadAccess access() override;
  StopResult stop(const StopRequest& request) override;
  bool is_stop_pending() const override { return shared_.stopper.is_pending(tid_) || shared_.stops.contains(tid_); }

  Stop copy_while_stopped(const ThreadSnapshot& registers, bool in_call);

 private:
  PtraceProcess& process_;
  Pid pid_;
  Tid tid_;
  PtraceShared& shared_;
  ProcThread proc_;
  StopRequest request_;  // the latest
};

}  // namespace prof::platform
