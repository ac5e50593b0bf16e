#pragma once

#include <map>
#include <mutex>

#include "core/calls/patching/stubs.h"
#include "platform/linux/probes/traced_memory.h"
#include "platform/probe_tools.h"

namespace prof::platform {

// The hooks by which processes wait for prof: in the dynamic loader, at the function that it calls for debuggers
// whenever its list of libraries changes, and in the C library, before each exec. Any thread may use it.
class LoaderHooks {
 public:
  // The fields of `settings` that differ between processes are filled in later. The mailbox must outlive this.
  LoaderHooks(PlanExportHooks plan, const stubs::Settings& settings, const SharedSegment& mailbox)
      : plan_(std::move(plan)), settings_(settings), mailbox_(mailbox) {}

  // These two throw Error if they cannot, and do nothing where the hooks are in already.
  void hook_loader(Pid pid, TracedMemory& target);
  // Nothing is done before the C library has been loaded.
  void hook_execs(Pid pid, TracedMemory& target);

  // Where the process has the mailbox mapped. A forked child has it too.
  std::optional<std::uint64_t> mailbox_in(Pid pid) const;

  void forget_ended();
  void unhook_all();

 private:
  using Exports = std::map<std::string, stubs::Routine>;

  const ProbePlan& plan_for(const LoadedCode& code, const Exports& exports);
  bool hook(Pid pid, TracedMemory& target, const LoadedCode& code, const Exports& exports);

  PlanExportHooks plan_;
  stubs::Settings settings_;
  const SharedSegment& mailbox_;

  std::mutex mutex_;  // guards all below, and is not held while a process is waited for
  std::map<std::tuple<std::string, std::uint64_t, Exports>, ProbePlan> plans_;
  std::multimap<Pid, Stubs> stubs_;
};

}  // namespace prof::platform
