#pragma once

#include <linux/bpf.h>

#include <cstdint>
#include <vector>

// The BPF programs that uprobes run. They are assembled here, so that building prof needs no BPF compiler.
// A probe's cookie is its function's number, plus `stepped_flag` if the kernel single-steps its instruction.
namespace prof::platform {

inline constexpr std::uint64_t stepped_flag = std::uint64_t{1} << 32;

struct CallerKey {
  std::uint64_t function;
  std::uint64_t return_address;
  std::uint64_t probe_address;
};
struct StartKey {
  std::uint64_t thread;
  std::uint64_t stack_pointer;  // which pairs an exit with its entry, whatever was thrown past in between
  std::uint64_t function;
};
struct Start {
  std::uint64_t time;
  std::uint64_t entries;  // the thread's, so far
};
struct BucketKey {
  std::uint64_t function;
  std::uint64_t low;
};
struct Bucket {
  std::uint64_t calls;
  std::uint64_t total;
  std::uint64_t longest;
};

struct ProgramSettings {
  // The process, in its own PID namespace.
  std::uint64_t namespace_device = 0;
  std::uint64_t namespace_inode = 0;
  std::int32_t pid = 0;

  // Maps. The last three are -1 unless calls are timed.
  int totals = -1;   // an array of counts, by function
  int callers = -1;  // counts by CallerKey
  int entries = -1;  // counts by thread
  int starts = -1;   // a Start by StartKey
  int buckets = -1;  // a Bucket by BucketKey

  // Taken from a call's time, in nanoseconds: for each probed call inside it, and if its entry was single-stepped.
  std::int32_t inner_call_cost = 0;
  std::int32_t step_cost = 0;
};

std::vector<bpf_insn> entry_program(const ProgramSettings& settings);
std::vector<bpf_insn> exit_program(const ProgramSettings& settings);

}  // namespace prof::platform
