// What Linux tells of mappings, of CPUs and of a container's limits.

#include <filesystem>
#include <fstream>

#include "platform/known_work.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/perf/perf_event.h"
#include "platform/resource_limits.h"
#include "tests/fuzz/fuzz_target.h"

void prof::test::try_input(std::string_view bytes) {
  namespace fs = std::filesystem;
  platform::parse_regions(bytes);
  platform::parse_cpu_list(bytes);
  platform::parse_stolen_time(bytes);

  // The input is these files' contents, with a NUL after each.
  const fs::path root = fs::temp_directory_path() / ("prof-fuzz-" + std::to_string(number(platform::own_pid())));
  for (const char* name : {"proc/self/cgroup", "sys/fs/cgroup/cpu.max", "sys/fs/cgroup/memory.max"}) {
    const std::string_view contents = bytes.substr(0, bytes.find('\0'));
    bytes.remove_prefix(std::min(contents.size() + 1, bytes.size()));
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << contents;
  }
  platform::resource_limits(root).helpers_at_once();
  fs::remove_all(root);
}
