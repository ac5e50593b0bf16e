#pragma once

#include <linux/types.h>

// What count_calls.bpf.c shares with the C++ that loads it and reads its maps. Both languages include this.
#ifdef __cplusplus
namespace prof::platform {
#endif

// A probe's cookie holds its function's number in the low half, and these flags in the high half.
enum CookieFlag : __u64 {
  SingleStepped = 1ULL << 32,  // the kernel cannot emulate the probed instruction
  Departs = 1ULL << 33,        // see UprobeSite::departures
};

// Constants of the programs, which are set before they are loaded.
struct BpfSettings {
  // The process, in its own PID namespace.
  __u64 namespace_device;
  __u64 namespace_inode;
  __u64 pid;

  // Taken off a call's time: for each probed call inside it, and if its own entry was single-stepped.
  __s64 inner_call_cost_ns;
  __s64 step_cost_ns;

  __u64 shortest_reported_ns;  // no shorter call is sent as a SlowCallRecord
};

// What stays exact whatever else fills up.
struct FunctionTotals {
  __u64 calls;
  __u64 dropped_timings;
};

struct CallerKey {
  __u64 function;
  __u64 return_address;
  __u64 probe_address;  // in the process, which tells where the module was loaded at the time
};

struct BucketKey {
  __u64 function;
  __u64 shortest_ns;
};

// One bar of a function's latency histogram.
struct Bucket {
  __u64 calls;
  __u64 total_ns;
  __u64 longest_ns;
  __u64 inner_probes_ns;
};

// One timed call, in the ring buffer.
struct SlowCallRecord {
  __u64 start_ns;  // by CLOCK_MONOTONIC
  __u64 length_ns;
  __u64 duration_ns;  // as its bucket has it
  __u32 function;
  // The thread's ID in its own PID namespace, and in the outermost.
  __u32 own_tid;
  __u32 global_tid;
};

#ifdef __cplusplus
}  // namespace prof::platform
#endif
