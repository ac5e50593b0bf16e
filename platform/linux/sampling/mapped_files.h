#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "core/record/address_space.h"
#include "core/record/event_queue.h"
#include "core/record/held_module.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {

class JitCode;

// Gets hold of the files that targets map as code, each once. It assumes that it is told of a mapping at once: a
// file that has been replaced by then is rebuilt from the target's memory, or else given up as unreadable.
class MappedFiles {
 public:
  // See SamplerOptions::asks_runtimes.
  MappedFiles(bool asks_runtimes, EventQueue& events);

  // `mapped_at` is nothing for a region that was found in /proc.
  Mapping mapping_of(Pid pid, const MemoryRegion& region, std::optional<TimePoint> mapped_at = {});

 private:
  std::shared_ptr<JitCode> jit_code_of(Pid pid);
  std::shared_ptr<ModuleSource> source_of(Pid pid, const MemoryRegion& region, std::optional<TimePoint> when);
  std::shared_ptr<ModuleSource> hold(const std::string& path, const std::string& location, Descriptor file);

  bool asks_runtimes_;
  EventQueue& events_;
  // A path, a device, an inode, a size and a modification time.
  using Key = std::tuple<std::string, std::uint64_t, std::uint64_t, std::int64_t, std::int64_t>;
  std::map<Key, std::shared_ptr<ModuleSource>> sources_;
  struct JitSource {
    std::shared_ptr<JitCode> source;
    std::uint64_t birth = 0;
    TimePoint checked;
  };
  std::map<Pid, JitSource> jit_sources_;
  std::shared_ptr<ModuleSource> probe_code_;
  std::uint64_t descriptor_limit_;
  std::uint64_t descriptors_left_;
  std::shared_ptr<CopyBudget> copy_budget_;
};

}  // namespace prof::platform
