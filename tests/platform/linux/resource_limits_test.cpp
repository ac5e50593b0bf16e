#include "platform/resource_limits.h"

#include <filesystem>
#include <map>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace prof::test {
namespace {

ResourceLimits limits_with(const std::map<std::string, std::string>& files) {
  const Scratch root;
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root / path).parent_path());
    write_text(root / path, text);
  }
  return platform::resource_limits(root.path());
}

TEST_CASE("the tightest limits of a cgroup and its ancestors count") {
  const ResourceLimits limits = limits_with({{"proc/self/cgroup", "0::/pod/app\n"},
                                             {"sys/fs/cgroup/pod/memory.max", "268435456\n"},
                                             {"sys/fs/cgroup/pod/cpu.max", "max 100000\n"},
                                             {"sys/fs/cgroup/pod/app/memory.max", "max\n"},
                                             {"sys/fs/cgroup/pod/app/cpu.max", "50000 100000\n"}});
  CHECK(limits.cpus == 1);
  CHECK(limits.backlog_bytes() == 16 << 20);
  CHECK(limits.early_helpers() == 0);
  CHECK(limits.helpers_at_once() == 1);
}

TEST_CASE("a container of cgroup v1 has its own limits at the top of each hierarchy") {
  const ResourceLimits limits = limits_with({{"proc/self/cgroup", "5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n"},
                                             {"sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n"},
                                             {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                                             {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  CHECK(limits.memory_bytes == 1 << 30);
  CHECK(limits.cpus == limits_with({}).cpus);
}

}  // namespace
}  // namespace prof::test
