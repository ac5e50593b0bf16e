#include "platform/doctor.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "platform/known_work.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/perf/event_counters.h"
#include "platform/linux/sampling/perf/perf_event.h"

namespace prof::platform {
namespace {

using Method = SamplerOptions::Method;

std::string try_sampler(Method method) {
  return fmt::format("{} samples of a test process", sample_busy_child(own_program(), method).samples);
}

std::string try_event(bool with_kernel, int thread, int paranoid) {
  perf_event_attr event = sampling_event(997, with_kernel);
  event.disabled = 1;
  if (open_event(event, thread, usable_cpus().front())) return "the kernel allows it";
  const std::string reason = fmt::format("perf_event_open: {}", std::strerror(errno));
  const std::optional<std::int64_t> setting = read_setting("kernel/perf_event_paranoid");
  if (setting <= paranoid || geteuid() == 0) throw Error(reason, perf_refusal(errno, 997).hint());
  throw Error(reason, fmt::format("sudo sysctl kernel.perf_event_paranoid={}, run prof with sudo, or give it {}",
                                  paranoid, setting > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON"));
}

std::string try_whole_machine() {
  try {
    return try_event(false, every_process, 0);
  } catch (const Error& error) {
    throw Error(fmt::format("{}, so -a samples only the processes that you may attach to", error.what()), error.hint());
  }
}

// Lists those of the events that work. If none does, it gives the first one's reason.
std::string try_events(bool (*is_of_kind)(const EventRequest&)) {
  const std::uint32_t rate_hz = SamplerOptions().rate_hz;
  const auto can_open = [](bool with_kernel) {
    perf_event_attr event = silent_event();
    event.exclude_kernel = !with_kernel;
    return static_cast<bool>(open_event(event, this_thread, any_cpu));
  };
  const bool with_kernel = can_open(true);
  if (!with_kernel && !can_open(false)) throw perf_refusal(errno, rate_hz);
  const EventMachine machine = event_machine(rate_hz, with_kernel);
  std::vector<std::string> names;
  std::optional<Error> first_refusal;
  for (const EventRequest& event : named_events()) {
    try {
      if (is_of_kind(event)) names.push_back(set_up_event(event, machine).metric.name);
    } catch (const Error& error) {
      if (!first_refusal) first_refusal = error;
    }
  }
  if (names.empty() && first_refusal) throw Error(*first_refusal);
  return fmt::format("{}", fmt::join(names, ", "));
}

bool is_fault(const EventRequest& event) { return !event.needs_hardware() && !event.occurs_only_in_kernel; }
bool is_of_scheduler(const EventRequest& event) { return event.occurs_only_in_kernel; }
bool is_of_hardware(const EventRequest& event) { return event.needs_hardware(); }

// Yama treats a process that is no descendant differently, so this makes one: a grandchild whose parent has gone.
std::string try_stranger() {
  Pipe alive = make_pipe();
  Pipe told = make_pipe();
  if (const pid_t child = fork(); child != 0) {
    waitpid(child, nullptr, 0);
  } else {
    const pid_t grandchild = fork();
    alive.write_end = {};
    char byte = 0;
    _exit(grandchild == 0 ? read(alive.read_end.get(), &byte, 1) < 0
                          : write(told.write_end.get(), &grandchild, sizeof grandchild) < 0);
  }
  told.write_end = {};
  Pid stranger{};
  if (read(told.read_end.get(), &stranger, sizeof stranger) == sizeof stranger &&
      Descriptor(open(proc_path(stranger, "mem").c_str(), O_RDONLY | O_CLOEXEC))) {
    return "the stacks of your other processes can be read";
  }
  throw Error(fmt::format("reading another process's memory: {}", std::strerror(errno)),
              read_setting("kernel/yama/ptrace_scope") > 0
                  ? "sudo sysctl kernel.yama.ptrace_scope=0, or launch the target with prof"
                  : "in Docker: --cap-add SYS_PTRACE");
}

// Opening that file takes the owner's rights or CAP_DAC_READ_SEARCH, and reading it those of a tracer.
std::string try_other_user() {
  for (const Pid pid : list_pids()) {
    struct stat folder{};
    if (stat(proc_path(pid, "").c_str(), &folder) != 0 || folder.st_uid == geteuid()) continue;
    if (read_file(proc_path(pid, "syscall"))) return "their stacks can be read";
    if (errno != EACCES && errno != EPERM) continue;
    throw Error(
        fmt::format("reading the state of process {}: {}", number(pid), std::strerror(errno)),
        "run prof with sudo, or give it CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH; in Docker: --cap-add SYS_PTRACE");
  }
  return "none is to be seen from here, so this was not tried";
}

std::string try_kernel_names() {
  std::string start(4096, '\0');
  const Descriptor list(open("/proc/kallsyms", O_RDONLY | O_CLOEXEC));
  // Some kernels list variables at address 0 first.
  while (read(list.get(), start.data(), start.size()) > 0) {
    if (start.find("\nffff") != std::string::npos) return "/proc/kallsyms has addresses";
  }
  throw Error("/proc/kallsyms hides its addresses",
              "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1, or run prof with sudo");
}

}  // namespace

std::vector<Trial> trials() {
  return {{"perf sampler", [] { return try_sampler(Method::Perf); }},
          {"ptrace sampler", [] { return try_sampler(Method::Ptrace); }},
          {"ptrace and --wall with -p", try_stranger},
          {"other users' processes", try_other_user},
          {"kernel frames", [] { return try_event(true, this_thread, 1); }},
          {"kernel symbols", try_kernel_names},
          {"call probes", try_probes},
          {"every process with -a", try_whole_machine},
          {"fault events, for record -e", [] { return try_events(is_fault); }},
          {"scheduler events", [] { return try_events(is_of_scheduler); }},
          {"hardware events", [] { return try_events(is_of_hardware); }}};
}

}  // namespace prof::platform
