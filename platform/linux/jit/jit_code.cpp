#include "platform/linux/jit/jit_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"

namespace prof::platform {

JitCode::JitCode(Pid pid, bool may_ask_runtime) : process_(pid), may_ask_runtime_(may_ask_runtime) {}

bool JitCode::is_jitdump(const MemoryRegion& region) {
  return matches_glob(file_name_of(without_deleted_mark(region.path)), "jit-*.dump");
}

void JitCode::add_jitdump(const MemoryRegion& region) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(jitdump_inodes_, region.inode) != jitdump_inodes_.end()) return;
  std::shared_ptr<GrowingFile> file = process_.open_file(proc_path(process_.pid(), "root" + region.path), region.path);
  if (!file && !process_.status()) file = process_.open_file(region.path, region.path);
  if (!file) {
    unopened_jitdump_ = region.path;
    return;
  }
  jitdump_inodes_.push_back(region.inode);
  new_jitdumps_.push_back(std::move(file));
}

std::optional<Module> JitCode::description() const {
  const std::string key = fmt::format("{}-{}", number(process_.pid()), process_.start_ticks());
  return Module{JitOrigin{key, "/tmp/" + process_.map_name()}, path()};
}

std::shared_ptr<GrowingFile> JitCode::perf_map() {
  const std::optional<struct stat> status = process_.status_in_tmp(process_.map_name());
  if (!status || status->st_ino == perf_map_inode_ || !process_.has_written(*status)) return perf_map_;
  if (perf_map_ && !has_changed_since_requests(*status)) return perf_map_;  // it is an old one, put back
  if (auto file = process_.open_file(process_.map_name(), "/tmp/" + process_.map_name())) {
    perf_map_ = std::move(file);
    perf_map_inode_ = status->st_ino;
  }
  return perf_map_;
}

std::vector<std::shared_ptr<GrowingFile>> JitCode::take_jitdumps() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(new_jitdumps_, {});
}

bool JitCode::needs_requests() {
  const std::scoped_lock lock(mutex_);
  return may_ask_runtime_ && jitdump_inodes_.empty();
}

void JitCode::want_names() {
  if (needs_requests()) requester_.poll();
}

void JitCode::end_requests() {
  perf_map();
  if (needs_requests()) requester_.finish([this] { perf_map(); });
  map_after_requests_ = process_.status_in_tmp(process_.map_name());
}

bool JitCode::has_changed_since_requests(const struct stat& map) const {
  return !map_after_requests_ || map.st_mtim.tv_sec != map_after_requests_->st_mtim.tv_sec ||
         map.st_mtim.tv_nsec != map_after_requests_->st_mtim.tv_nsec;
}

std::string JitCode::obstacle() {
  if (!needs_requests()) return "";
  if (const std::scoped_lock lock(mutex_); !unopened_jitdump_.empty() && !perf_map_)
    return unopened_jitdump_ + " was deleted before prof could open it, or belongs to another user";
  const bool can_be_from_exit = perf_map_ && process_.has_ended();
  return can_be_from_exit || requester_.failure().empty() ? requester_.omission() : requester_.failure();
}

}  // namespace prof::platform
