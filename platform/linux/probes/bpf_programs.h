#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/error.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/probes/bpf_layout.h"

namespace prof::platform {

// BPF_TRACE_UPROBE_MULTI. It is from Linux 6.6, which is newer than Debian 12's headers and libbpf.
inline constexpr std::uint32_t multi_uprobe_attach_type = 48;

struct BpfRequest {
  BpfSettings settings{};
  std::size_t functions = 1;
  bool times_calls = false;
  bool is_for_multi_link = false;  // a program is loaded either for such a link or for perf events
};

// The maps that hold the results. count_calls.bpf.c declares their keys and values.
struct BpfMaps {
  Descriptor totals;
  Descriptor callers;
  // These are empty unless calls are timed.
  Descriptor buckets;
  Descriptor thresholds;
  Descriptor slow_calls;
};

// The programs of count_calls.bpf.c, in the kernel and not yet attached, with maps of their own.
struct BpfPrograms {
  Descriptor at_entry;
  Descriptor at_exit;  // empty unless calls are timed
  BpfMaps maps;
};

// Throws Error, naming the privilege or the kernel that is needed, if it cannot.
BpfPrograms load_bpf_programs(const BpfRequest& request);

// Such an Error, from errno, for a BPF or uprobe call that has just failed.
Error uprobe_refusal(const char* action);
// Takes the result of such a call, and throws that if it is negative.
Descriptor checked_descriptor(long descriptor, const char* action);

}  // namespace prof::platform
