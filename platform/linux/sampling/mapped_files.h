#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/record/address_space.h"
#include "core/record/event_queue.h"
#include "core/record/held_module.h"
#include "core/record/known_sources.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {

class JitCode;

// Once descriptors are short, that is the likely reason for any module that could not be read.
struct DescriptorShortage {
  std::string advice;
  std::atomic<bool> has_begun = false;
};

// Gets hold of the files that targets map as code, each once. It assumes that it is told of a mapping at once: a
// file that has been replaced by then is rebuilt from the target's memory, or else given up as unreadable.
class MappedFiles {
 public:
  // See SamplerOptions::asks_runtimes.
  MappedFiles(bool asks_runtimes, EventQueue& events);

  // `mapped_at` is nothing for a region that was found in /proc.
  Mapping mapping_of(Pid pid, const MemoryRegion& region, std::optional<TimePoint> mapped_at = {});

 private:
  using View = std::array<std::uint64_t, 3>;  // of the file system

  std::shared_ptr<JitCode> jit_code_of(Pid pid);
  void forget_ended_jit_sources();
  const std::vector<MemoryRegion>& file_regions_of(Pid pid);
  std::shared_ptr<const Descriptor> foreign_root_of(Pid pid);
  std::shared_ptr<ModuleSource> source_of(Pid pid, const MemoryRegion& region, std::optional<TimePoint> when);
  std::shared_ptr<ModuleSource> vdso_of_32_bit(Pid pid, const MemoryRegion& region);
  std::shared_ptr<ModuleSource> hold(Pid pid, const std::string& path, std::string location, Descriptor file);

  bool asks_runtimes_;
  EventQueue& events_;
  // A path, a device, an inode, a size, a modification time, and the inode that the mapping names.
  using Key = std::tuple<std::string, std::uint64_t, std::uint64_t, std::int64_t, std::int64_t, std::uint64_t>;
  KnownSources<Key> sources_;
  View own_view_;
  std::map<View, std::weak_ptr<const Descriptor>> roots_;
  struct JitSource {
    std::shared_ptr<JitCode> source;
    std::uint64_t birth = 0;
    TimePoint checked;
    // A runtime maps code too often to read these each time. They are dropped whenever a file's code is mapped.
    std::optional<std::vector<MemoryRegion>> file_regions;
  };
  std::map<Pid, JitSource> jit_sources_;
  std::size_t jit_sources_kept_ = 0;
  std::shared_ptr<ModuleSource> probe_code_;
  std::shared_ptr<ModuleSource> vdso_of_32_bit_;  // once a process has let it be read
  std::uint64_t descriptor_limit_;
  std::shared_ptr<DescriptorShortage> shortage_ = std::make_shared<DescriptorShortage>();
  std::shared_ptr<CopyBudget> copy_budget_;
};

}  // namespace prof::platform
