#include "platform/linux/probes/loaded_code.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

// A file that is rebuilt in place keeps its inode, so the time at which it was written is mixed in.
std::uint64_t version_of(std::uint64_t inode, const timespec& written) {
  return inode ^ static_cast<std::uint64_t>(written.tv_sec) << 32 ^ written.tv_nsec;
}

}  // namespace

std::vector<LoadedCode> read_loaded_code(Pid pid, const std::function<bool(const std::string&)>& is_wanted) {
  const Pid thread = live_thread_of(pid);
  std::vector<LoadedCode> all;
  std::uint64_t listed_inode = 0;  // of a load whose further regions of code are passed over
  for (const MemoryRegion& region : read_regions(pid).value_or(std::vector<MemoryRegion>{})) {
    if (region.file_offset == 0) listed_inode = 0;
    if (!region.is_code || region.inode == 0 || region.inode == listed_inode) continue;
    const std::string path(without_deleted_mark(region.path));
    if (path.starts_with("/SYSV") || !is_wanted(path)) continue;
    // This leads to the mapped file even if it has been replaced, but only root may follow it.
    std::string location = proc_path(thread, fmt::format("map_files/{:x}-{:x}", region.start, region.end));
    struct stat status{};
    if (stat(location.c_str(), &status) != 0) location = proc_path(thread, "root" + region.path);
    if (stat(location.c_str(), &status) != 0) continue;
    all.push_back({path, location, region.start - region.file_offset, version_of(region.inode, status.st_mtim)});
    listed_inode = region.inode;
  }
  return all;
}

}  // namespace prof::platform
