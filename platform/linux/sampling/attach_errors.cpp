#include "platform/linux/sampling/attach_errors.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "platform/linux/newer_glibc.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

std::uint64_t status_number(Pid pid, std::string_view name) {
  const std::string field = read_status_field(pid, name);
  std::string_view text = field;
  return take_number(text);
}

std::string refusal_hint(Pid pid, std::string_view call, int reason) {
  if (reason == EMFILE) return "its threads need more open files than the hard limit allows: raise `ulimit -Hn`";
  if (reason != EACCES && reason != EPERM) return "`prof doctor` shows what works on this machine";
  if (const std::uint64_t owner = status_number(pid, "Uid"); owner != getuid() && geteuid() != 0) {
    return fmt::format(
        "it belongs to user {}: run prof as that user or with sudo, or give it CAP_PERFMON, CAP_SYS_PTRACE and "
        "CAP_DAC_READ_SEARCH\n"
        "kernel.perf_event_paranoid does not open other users' processes; see `prof doctor`",
        owner);
  }
  if (call == "ptrace") {
    if (read_status_field(static_cast<Pid>(getpid()), "Seccomp") == "2" && status_number(pid, "TracerPid") == 0 &&
        !(read_setting("kernel/yama/ptrace_scope") > 0)) {
      return "a seccomp filter denies it; in Docker, allow it with --cap-add SYS_PTRACE; see `prof doctor`";
    }
    if (const std::uint64_t tracer = status_number(pid, "TracerPid")) {
      return fmt::format(
          "it is already traced by process {}: end that, as only the perf sampler and uprobes work beside a tracer; "
          "see `prof doctor`",
          tracer);
    }
    if (read_setting("kernel/yama/ptrace_scope") > 0) {
      return "Yama allows tracing only one's own children: launch it with `prof record -- COMMAND`, or run\n"
             "sudo sysctl kernel.yama.ptrace_scope=0; see `prof doctor`";
    }
  }
  if (geteuid() == 0)
    return "prof is root, but lacks CAP_SYS_PTRACE or is denied by a security policy; in Docker, use --cap-add "
           "SYS_PTRACE; see `prof doctor`";
  return "it has raised its privileges or forbidden inspection, or a seccomp filter denies this: try sudo; see `prof "
         "doctor`";
}

}  // namespace

void check_attachable(Pid pid) {
  const std::optional<TaskStatus> status = read_status(pid);
  if (!status || status->has_process_ended()) throw no_such_process(pid);
  if (const std::uint64_t process = status_number(pid, "Tgid"); process != 0 && process != number(pid)) {
    throw Error(fmt::format("{} is a thread of process {}", number(pid), process),
                fmt::format("record with -p {}, then report with --thread {}", process, number(pid)));
  }
}

Error no_such_process(Pid pid) {
  return Error(fmt::format("no such process: {}", number(pid)), "it may have ended; `prof ps` lists those that run",
               ErrorKind::NoSuchProcess);
}

Error attach_refusal(Pid pid, std::string_view call, int reason) {
  return Error(fmt::format("cannot attach to process {}: {}: {} ({})", number(pid), call, std::strerror(reason),
                           errno_name(reason)),
               refusal_hint(pid, call, reason));
}

}  // namespace prof::platform
