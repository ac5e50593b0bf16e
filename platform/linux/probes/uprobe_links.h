#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/profile/ids.h"
#include "platform/linux/descriptor.h"

// Attaching a BPF program to places in a file. Closing a link removes its uprobes, as does prof's death.
namespace prof::platform {

// What this kernel can do.
struct UprobeSupport {
  // One link for any number of uprobes. Without it each is a perf event, which takes up to 100 ms to close.
  bool has_multi_link = false;
  // The first kernels with that link filtered by thread when given a process, and so missed its other threads.
  bool link_filters_by_process = false;
};

// Tries the kernel. Throws Error, naming the privilege, if this user may have no uprobes.
// PROF_UPROBES=perf in the environment chooses perf events, for testing them on a newer kernel.
UprobeSupport find_uprobe_support();

struct UprobePoints {
  std::vector<std::uint64_t> file_offsets;
  std::vector<std::uint64_t> cookies;  // one for each offset, which the program can read

  void add(std::uint64_t file_offset, std::uint64_t cookie) {
    file_offsets.push_back(file_offset);
    cookies.push_back(cookie);
  }
};

// The program may be run for other processes too. Throws Error if the kernel refuses any of the points.
std::vector<Descriptor> link_uprobes(const UprobeSupport& support, const Descriptor& program, Pid pid,
                                     const std::string& path, const UprobePoints& points);

}  // namespace prof::platform
