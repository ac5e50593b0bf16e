#pragma once

#include <vector>

#include "platform/windows/sampling/image_files.h"
#include "platform/windows/sampling/suspendable_thread.h"

namespace prof::platform {

// A process for the polling sampler. Its modules are those in the loader's list.
class WindowsProcess final : public PolledProcess {
 public:
  // Throws as RemoteProcess does.
  WindowsProcess(Pid pid, SamplingContext& context, ImageFiles& files)
      : process_(pid), context_(context), files_(files) {}

  std::string name() override;
  bool has_ended() override { return process_.has_ended(); }
  std::optional<CpuTime> cpu_clock() override;
  std::vector<ListedThread> list_threads(const std::function<bool(Tid)>& is_known) override;
  ModuleListing list_modules() override;
  std::optional<std::string> module_mark() override;
  Mapping mapping_of(const CodeRegion& region) override;

 private:
  RemoteProcess process_;
  SamplingContext& context_;
  ImageFiles& files_;
  std::vector<LoadedImage> images_;  // at the latest listing
};

}  // namespace prof::platform
