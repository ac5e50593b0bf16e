#pragma once

#include <mutex>
#include <optional>

#include "platform/linux/jit/map_requester.h"

namespace prof::platform {

// A process's /tmp/perf-PID.map and its jitdumps. A file counts only if the process can have written it.
class JitCode final : public JitFiles {
 public:
  JitCode(Pid pid, bool may_ask_runtime);

  // A runtime maps its jitdump as code, only so that profilers learn of it.
  static bool is_jitdump(const MemoryRegion& region);
  // From the sampler's thread.
  void add_jitdump(const MemoryRegion& region);

  std::optional<Module> description() const override;
  std::shared_ptr<GrowingFile> perf_map() override;
  std::vector<std::shared_ptr<GrowingFile>> take_jitdumps() override;
  void want_names() override;
  void end_requests() override;
  std::string obstacle() override;

 private:
  bool needs_requests();
  bool has_changed_since_requests(const struct stat& map) const;

  JitProcess process_;
  bool may_ask_runtime_;
  MapRequester requester_{process_};
  std::shared_ptr<GrowingFile> perf_map_;
  ino_t perf_map_inode_ = 0;

  std::optional<struct stat> map_after_requests_;

  std::mutex mutex_;  // for the rest
  std::string unopened_jitdump_;
  std::vector<std::uint64_t> jitdump_inodes_;
  std::vector<std::shared_ptr<GrowingFile>> new_jitdumps_;
};

}  // namespace prof::platform
