#include "platform/linux/sampling/perf/perf_event.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <set>
#include <sstream>

#include "core/base/text/split.h"
#include "core/record/limit_hints.h"
#include "core/record/perf/perf_abi.h"
#include "platform/linux/newer_glibc.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

// In a container, lxcfs makes this list up: it has as many CPUs as the container may use, but numbers them from 0.
std::vector<int> listed_cpus() { return parse_cpu_list(read_file("/sys/devices/system/cpu/online").value_or("0")); }

// These have their true numbers. prof may have been pinned to fewer than its container has, but hardly the container's
// first process too.
std::set<int> allowed_cpus() {
  std::set<int> cpus;
  for (const pid_t process : {getpid(), 1}) {
    std::array<cpu_set_t, 8> mask{};  // for 8,192, the most that a kernel can be built for
    sched_getaffinity(process, sizeof mask, mask.data());
    for (int cpu = 0; cpu < std::ssize(mask) * CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu % CPU_SETSIZE, &mask[cpu / CPU_SETSIZE])) cpus.insert(cpu);
    }
  }
  return cpus;
}

}  // namespace

static_assert(sizeof(perf_abi::Header) == sizeof(perf_event_header));
static_assert(perf_abi::record_lost == PERF_RECORD_LOST && perf_abi::record_comm == PERF_RECORD_COMM &&
              perf_abi::record_exit == PERF_RECORD_EXIT && perf_abi::record_throttle == PERF_RECORD_THROTTLE &&
              perf_abi::record_unthrottle == PERF_RECORD_UNTHROTTLE && perf_abi::record_fork == PERF_RECORD_FORK &&
              perf_abi::record_sample == PERF_RECORD_SAMPLE && perf_abi::record_mmap2 == PERF_RECORD_MMAP2 &&
              perf_abi::record_switch == PERF_RECORD_SWITCH &&
              perf_abi::record_switch_cpu_wide == PERF_RECORD_SWITCH_CPU_WIDE);
static_assert(perf_abi::misc_switch_out == PERF_RECORD_MISC_SWITCH_OUT &&
              perf_abi::misc_switch_out_preempt == PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
static_assert(perf_abi::misc_comm_exec == PERF_RECORD_MISC_COMM_EXEC && perf_abi::protection_execute == PROT_EXEC &&
              perf_abi::first_context_marker == PERF_CONTEXT_MAX);
static_assert(perf_abi::registers_none == PERF_SAMPLE_REGS_ABI_NONE &&
              perf_abi::registers_32_bit == PERF_SAMPLE_REGS_ABI_32);
static_assert(perf_abi::common_fields == (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU));
static_assert(perf_abi::sample_fields == (perf_abi::common_fields | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                                          PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER));

perf_event_attr silent_event() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_DUMMY;
  event.sample_type = perf_abi::common_fields;
  event.sample_id_all = 1;
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

perf_event_attr sampling_event(std::uint32_t rate_hz, bool with_kernel) {
  constexpr std::uint32_t largest_stack_copy = 65528;
  perf_event_attr event = silent_event();
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.freq = 1;
  event.sample_freq = rate_hz;
  event.sample_type = perf_abi::sample_fields;
  event.sample_regs_user = perf_abi::register_mask;
  event.sample_stack_user = largest_stack_copy;
  event.exclude_kernel = event.exclude_callchain_kernel = !with_kernel;
  event.exclude_callchain_user = 1;
  event.exclude_idle = 1;
  return event;
}

perf_event_attr counted_event(const EventAttributes& attributes, std::uint32_t rate_hz, bool with_kernel) {
  perf_event_attr event = sampling_event(rate_hz, with_kernel);
  event.type = attributes.type;
  event.config = attributes.config;
  if (attributes.period) {
    event.freq = 0;
    event.sample_period = *attributes.period;
  }
  if (!attributes.reports_period) event.sample_type &= ~std::uint64_t{PERF_SAMPLE_PERIOD};
  event.precise_ip = attributes.precise_ip & 3;
  if (event.precise_ip > 0) {
    // Otherwise the kernel pairs the event's rip with the stack pointer of the later interrupt. These registers follow
    // the stack in the record, where the kernel leaves them no room after a copy of the largest size.
    event.sample_type |= PERF_SAMPLE_REGS_INTR;
    event.sample_regs_intr = event.sample_regs_user;
    event.sample_stack_user = 60 << 10;
  }
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.exclude_idle = 0;   // some PMUs refuse it
  event.exclude_guest = 1;  // older kernels refuse a precise event without it
  event.disabled = 1;
  return event;
}

perf_event_attr with_tasks(perf_event_attr event) {
  event.mmap = 1;
  event.mmap2 = 1;
  event.comm = 1;
  event.comm_exec = 1;
  event.task = 1;
  return event;
}

Descriptor open_event(const perf_event_attr& event, int thread, int cpu) {
  return Descriptor(syscall(SYS_perf_event_open, &event, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

void set_enabled(const std::vector<Descriptor>& events, bool is_enabled) {
  for (const Descriptor& event : events)
    ioctl(event.get(), is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

std::vector<int> parse_cpu_list(std::string_view list) {
  constexpr std::uint64_t most_cpus = 8192;  // that a kernel can be built for
  std::vector<int> cpus;
  for (std::string_view range : split(list, ',')) {
    if (range.find_first_of("0123456789") != 0) continue;
    std::string_view end = range.substr(range.find('-') + 1);
    const std::uint64_t last = std::min(take_number(end), most_cpus - 1);
    for (std::uint64_t cpu = take_number(range); cpu <= last && cpus.size() < most_cpus; ++cpu)
      cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

std::vector<int> usable_cpus() {
  std::set<int> cpus = allowed_cpus();
  for (const int cpu : listed_cpus()) {
    if (open_event(silent_event(), this_thread, cpu)) cpus.insert(cpu);
  }
  if (cpus.empty()) cpus.insert(sched_getcpu());
  return {cpus.begin(), cpus.end()};
}

Nanoseconds record_clock_offset() {
  std::istringstream offsets(read_file("/proc/self/timens_offsets").value_or(""));
  std::string clock;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  offsets >> clock >> seconds >> nanoseconds;  // the monotonic clock's line is first
  return std::chrono::seconds(seconds) + Nanoseconds(nanoseconds);
}

Error perf_refusal(int reason, std::uint32_t rate_hz) {
  const std::string failure = fmt::format("perf_event_open: {} ({})", std::strerror(reason), errno_name(reason));
  const std::int64_t highest_rate = read_setting("kernel/perf_event_max_sample_rate").value_or(rate_hz);
  if (reason == EINVAL && rate_hz > highest_rate) {
    return Error(fmt::format("the kernel refuses {} Hz: {}", rate_hz, failure),
                 fmt::format("use -F {} or less, or raise the limit: sudo sysctl kernel.perf_event_max_sample_rate={}",
                             highest_rate, rate_hz));
  }
  const std::optional<std::int64_t> paranoid = read_setting("kernel/perf_event_paranoid");
  std::string hint = "the kernel cannot sample on its CPU clock; prof needs Linux 4.1 or later, with perf events";
  if (paranoid > 2 && (reason == EACCES || reason == EPERM)) {
    hint = fmt::format("kernel.perf_event_paranoid is {}; allow it with: sudo sysctl kernel.perf_event_paranoid=2",
                       *paranoid);
  } else if (paranoid && (reason == EACCES || reason == EPERM || reason == ENOSYS)) {
    hint = "a seccomp filter or a security module denies it; in Docker, allow it with --cap-add PERFMON";
  } else if (reason == EMFILE) {
    hint = open_files_hint;
  }
  return Error("perf events are not available: " + failure, hint);
}

}  // namespace prof::platform
