#include "platform/resource_limits.h"

#include <fcntl.h>

#include <thread>

#include "core/base/text/split.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

// No limit is "max" in cgroup v2 and -1 in v1, which both read as 0 here.
void apply_cgroup(const std::string& folder, ResourceLimits& limits) {
  const auto text_of = [&](const char* name) { return read_file(folder + '/' + name).value_or(""); };
  for (const std::string& memory : {text_of("memory.max"), text_of("memory.limit_in_bytes")}) {
    std::string_view text = memory;
    if (const std::uint64_t bytes = take_number(text)) limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  }
  for (const std::string& cpu : {text_of("cpu.max"), text_of("cpu.cfs_quota_us") + text_of("cpu.cfs_period_us")}) {
    std::string_view text = cpu;
    const std::uint64_t quota = take_number(text);
    const std::uint64_t period = take_number(text);
    if (quota > 0 && period > 0) limits.cpus = std::min(limits.cpus, (quota - 1) / period + 1);
  }
}

}  // namespace

ResourceLimits resource_limits(const std::string& root) {
  ResourceLimits limits{.cpus = std::max(std::thread::hardware_concurrency(), 1U)};
  const std::string memberships = read_file(root + "/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(memberships, '\n')) {
    const auto fields = split(line, ':');  // a number, the controllers of v1, and a path
    if (fields.size() != 3) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + std::string(fields[1]);
    apply_cgroup(mount, limits);
    for (std::string_view path = fields[2]; path.starts_with('/'); path = path.substr(0, path.rfind('/')))
      apply_cgroup(mount + std::string(path), limits);
  }
  return limits;
}

void offer_to_oom_killer() {
  const Descriptor adjustment(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  write_all(adjustment.get(), "1000");
}

}  // namespace prof::platform
