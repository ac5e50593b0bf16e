// The BPF programs that uprobes run in the kernel. They read no kernel structure but pt_regs, which is part of the ABI,
// so they need neither the kernel's BTF nor CO-RE relocations. The newest helper, bpf_get_attach_cookie, is
// Linux 5.15's.

#include <asm/ptrace.h>
#include <linux/bpf.h>

// libbpf's header needs the kernel's types first.
#include <bpf/bpf_helpers.h>

#include "platform/linux/probes/bpf_layout.h"

// The kernel lets only a program under a licence of this kind read the target's return address.
char licence[] SEC("license") = "Dual MIT/GPL";

const volatile struct BpfSettings settings;

// The stack pointer is the same at a call's entry and at its exit. So it pairs the two, whatever calls in between were
// left by an exception or longjmp.
struct OpenCallKey {
  __u64 thread;
  __u64 stack_pointer;
  __u64 function;
};

struct OpenCall {
  __u64 start_ns;
  __u64 return_address;  // tells it from a later call to a function that it could have jumped to
  __u64 thread_entries;  // the thread's count in `entries_by_thread`, with this call
};

// The loader sizes these four by the number of functions.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, struct FunctionTotals);
} totals SEC(".maps");

// prof raises a function's threshold once it has enough slower calls.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, __u64);
} thresholds SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, struct CallerKey);
  __type(value, __u64);
} callers SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __type(key, struct BucketKey);
  __type(value, struct Bucket);
} buckets SEC(".maps");

// Nothing deletes a thread that has ended, or a call that never reaches an exit, so these two evict their oldest.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 1 << 14);
  __type(key, __u64);
  __type(value, __u64);
} entries_by_thread SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 1 << 17);
  __type(key, struct OpenCallKey);
  __type(value, struct OpenCall);
} open_calls SEC(".maps");

// Room for about 40,000 calls, which prof takes out every few milliseconds.
enum { RingBytes = 2 << 20 };
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, RingBytes);
} slow_calls SEC(".maps");

// The current thread's ID, or 0 if it belongs to another process. A uprobe is on a file, and the kernel's own filter by
// process was wrong in the first kernels that had multi-uprobe links.
static __always_inline __u64 thread_of_target(void) {
  struct bpf_pidns_info ids = {};
  bpf_get_ns_current_pid_tgid(settings.namespace_device, settings.namespace_inode, &ids, sizeof ids);
  return ids.tgid == settings.pid ? ids.pid : 0;
}

// The key's value, which starts as zeros. Null if the map is full.
static __always_inline void* find_or_add(void* map, const void* key) {
  void* value = bpf_map_lookup_elem(map, key);
  if (value) return value;
  const struct Bucket zeros = {};  // the largest of the values
  // Another CPU can add the same key first, and its value must then stay.
  bpf_map_update_elem(map, key, &zeros, BPF_NOEXIST);
  return bpf_map_lookup_elem(map, key);
}

static __always_inline __u64 return_address_of(const struct pt_regs* registers) {
  __u64 address = 0;
  const __u16 segment_of_32_bit_code = 0x23;
  bpf_probe_read_user(&address, (__u16)registers->cs == segment_of_32_bit_code ? 4 : 8, (const void*)registers->rsp);
  return address;
}

static __always_inline void count(const struct pt_regs* registers, __u32 function) {
  struct FunctionTotals* total = bpf_map_lookup_elem(&totals, &function);
  if (total) __sync_fetch_and_add(&total->calls, 1);

  const struct CallerKey caller = {function, return_address_of(registers), registers->rip};
  __u64* calls = find_or_add(&callers, &caller);
  if (calls) __sync_fetch_and_add(calls, 1);
}

static __always_inline int drop_timing(__u32 function) {
  struct FunctionTotals* total = bpf_map_lookup_elem(&totals, &function);
  if (total) __sync_fetch_and_add(&total->dropped_timings, 1);
  return 0;
}

// A bucket is known by a time's six highest significant bits, so it is at most 1/32 of its shortest time wide.
static __always_inline __u64 bucket_of(__u64 time_ns) {
  // BPF cannot count leading zeros. Copying the highest set bit downwards gives a mask of all the bits to drop.
  __u64 dropped = time_ns >> 6;
#pragma unroll
  for (int shift = 1; shift < 64; shift *= 2) dropped |= dropped >> shift;
  return time_ns & ~dropped;
}

// Null if the map is full.
static __always_inline const struct Bucket* add_to_histogram(__u32 function, __u64 time_ns, __u64 inner_probes_ns) {
  const struct BucketKey key = {function, bucket_of(time_ns)};
  struct Bucket* bucket = find_or_add(&buckets, &key);
  if (!bucket) return 0;
  __sync_fetch_and_add(&bucket->calls, 1);
  __sync_fetch_and_add(&bucket->total_ns, time_ns);
  __sync_fetch_and_add(&bucket->inner_probes_ns, inner_probes_ns);
  // Two CPUs can race here, but both times are in this bucket, so the error is less than its width.
  if (time_ns > bucket->longest_ns) bucket->longest_ns = time_ns;
  return bucket;
}

// A call that finds no room is still in the histogram, which is how a reader knows that it is missing.
static __always_inline void report_if_slow(struct SlowCallRecord* call, const struct Bucket* bucket) {
  const __u64* threshold_ns = bpf_map_lookup_elem(&thresholds, &call->function);
  if (!threshold_ns || call->duration_ns < *threshold_ns || call->duration_ns < settings.shortest_reported_ns) return;
  // If prof lags, the second half of the ring is saved for calls of a rare length, as the slowest are.
  if (bpf_ringbuf_query(&slow_calls, BPF_RB_AVAIL_DATA) > RingBytes / 2) {
    const __u64 rare_is_one_in = 128;
    const struct FunctionTotals* total = bpf_map_lookup_elem(&totals, &call->function);
    if (!total || bucket->calls > 1 + total->calls / rare_is_one_in) return;
  }
  call->global_tid = (__u32)bpf_get_current_pid_tgid();
  bpf_ringbuf_output(&slow_calls, call, sizeof *call, BPF_RB_NO_WAKEUP);
}

// At each entry, when calls are only counted.
SEC("uprobe")
int count_call(struct pt_regs* registers) {
  if (thread_of_target()) count(registers, (__u32)bpf_get_attach_cookie(registers));
  return 0;
}

// At each entry, when calls are timed too. It reads the clock as late as it can, to keep its own work out of the time.
SEC("uprobe")
int begin_call(struct pt_regs* registers) {
  const __u64 thread = thread_of_target();
  if (!thread) return 0;
  const __u64 cookie = bpf_get_attach_cookie(registers);
  const __u32 function = (__u32)cookie;
  count(registers, function);

  __u64* entries = find_or_add(&entries_by_thread, &thread);
  if (!entries) return drop_timing(function);
  const struct OpenCallKey key = {thread, registers->rsp, function};
  struct OpenCall call = {.return_address = return_address_of(registers), .thread_entries = ++*entries};
  call.start_ns = bpf_ktime_get_ns() + (cookie & SingleStepped ? settings.step_cost_ns : 0);
  return bpf_map_update_elem(&open_calls, &key, &call, BPF_ANY) == 0 ? 0 : drop_timing(function);
}

// At each exit and departure. It reads the clock first, for the same reason.
SEC("uprobe")
int end_call(struct pt_regs* registers) {
  const __u64 now_ns = bpf_ktime_get_ns();
  const __u64 thread = thread_of_target();
  if (!thread) return 0;
  const __u64 cookie = bpf_get_attach_cookie(registers);
  const __u32 function = (__u32)cookie;

  const struct OpenCallKey key = {thread, registers->rsp, function};
  const struct OpenCall* found = bpf_map_lookup_elem(&open_calls, &key);
  if (!found) return 0;  // it began before the probes were placed, or this is not a call to that function
  const struct OpenCall call = *found;
  bpf_map_delete_elem(&open_calls, &key);
  if (cookie & Departs || call.return_address != return_address_of(registers)) return 0;

  const __u64* entries = bpf_map_lookup_elem(&entries_by_thread, &thread);
  if (!entries || *entries < call.thread_entries) return drop_timing(function);  // the thread was evicted meanwhile
  const __u64 inner_probes_ns = (*entries - call.thread_entries) * settings.inner_call_cost_ns;
  const __s64 time_ns = (__s64)(now_ns - call.start_ns - inner_probes_ns);
  struct SlowCallRecord timed;
  __builtin_memset(&timed, 0, sizeof timed);  // the verifier wants its padding set too
  timed.start_ns = call.start_ns;
  timed.length_ns = now_ns - call.start_ns;
  timed.duration_ns = time_ns < 0 ? 0 : time_ns;
  timed.function = function;
  timed.own_tid = (__u32)thread;
  const struct Bucket* bucket = add_to_histogram(function, timed.duration_ns, inner_probes_ns);
  if (!bucket) return drop_timing(function);
  report_if_slow(&timed, bucket);
  return 0;
}
