#pragma once

#include <vector>

#include "platform/windows/processes/process_snapshot.h"
#include "platform/windows/sampling/image_files.h"
#include "platform/windows/sampling/remote_code.h"
#include "platform/windows/sampling/suspendable_thread.h"

namespace prof::platform {

// Wine's GetProcessTimes gives the caller's own times, whichever process is asked about. Its snapshot has the right
// ones, but is slow, so one serves all the processes that are read at a time.
class SnapshotClocks {
 public:
  std::optional<CpuTime> clock_of(Pid pid);
  void forget() { snapshot_.clear(); }

 private:
  std::vector<SnapshotEntry> snapshot_;
};

// A process for the polling sampler. Its modules are those in the loader's list.
class WindowsProcess final : public PolledProcess {
 public:
  // Throws as RemoteProcess does.
  WindowsProcess(Pid pid, StopTools& tools, ImageFiles& files, SnapshotClocks& snapshot)
      : process_(std::make_shared<RemoteProcess>(pid)), tools_(tools), files_(files), snapshot_(snapshot) {}

  std::string name() override;
  bool has_ended() override { return process_->has_ended(); }
  std::optional<CpuClocks> clocks() override;
  std::vector<ListedThread> list_threads(const std::function<bool(Tid)>& is_known) override;
  ModuleListing list_modules() override;
  std::optional<std::string> module_mark() override;
  Mapping mapping_of(const CodeRegion& region) override;
  std::shared_ptr<GeneratedCode> generated_code() override { return generated_code_of(process_); }

 private:
  std::shared_ptr<RemoteProcess> process_;
  StopTools& tools_;
  ImageFiles& files_;
  SnapshotClocks& snapshot_;
  Nanoseconds last_snapshot_clock_{};
  std::vector<LoadedImage> images_;  // at the latest listing
};

}  // namespace prof::platform
