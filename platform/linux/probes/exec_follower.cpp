#include "platform/linux/probes/exec_follower.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "platform/linux/descriptor.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/processes/traced_registers.h"

namespace prof::platform {
namespace {

// A thread that makes more than these has left its exec from a signal handler, and is let go.
constexpr int most_other_stops = 200;

std::string text_at(Pid pid, std::uint64_t address) {
  const Descriptor memory(open(proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(PATH_MAX, '\0');
  if (pread(memory.get(), text.data(), text.size(), static_cast<off_t>(address)) <= 0) return {};
  return text.substr(0, text.find('\0'));
}

bool is_in_execveat(const user_regs_struct& call) {
  return static_cast<long>(call.orig_rax) == (is_32_bit(call) ? calls_32::execveat : SYS_execveat);
}

bool is_in_exec(const user_regs_struct& call) {
  return is_in_execveat(call) || static_cast<long>(call.orig_rax) == (is_32_bit(call) ? calls_32::execve : SYS_execve);
}

// The file that an execve or execveat names, as prof can open it.
std::string program_of(Pid pid, const user_regs_struct& call) {
  const bool has_folder = is_in_execveat(call);
  const std::uint64_t first = is_32_bit(call) ? call.rbx : call.rdi;
  const std::uint64_t second = is_32_bit(call) ? call.rcx : call.rsi;
  const std::string path = text_at(pid, has_folder ? second : first);
  if (path.starts_with('/')) return proc_path(pid, "root" + path);
  const int folder = has_folder ? static_cast<int>(first) : AT_FDCWD;
  const std::string start = proc_path(pid, folder == AT_FDCWD ? "cwd" : fmt::format("fd/{}", folder));
  return path.empty() ? start : start + '/' + path;
}

bool is_privileged(const std::string& program) {
  struct stat status{};
  return stat(program.c_str(), &status) == 0 && ((status.st_mode & (S_ISUID | S_ISGID)) != 0 ||
                                                 getxattr(program.c_str(), "security.capability", nullptr, 0) > 0);
}

}  // namespace

ExecResult follow_exec(Pid pid, Tracee& thread, AfterFailure after_failure) {
  for (int other_stops = 0; other_stops < most_other_stops && thread.run_to_next_stop();) {
    const user_regs_struct& state = thread.registers();
    // The call has yet to return, and only then can the thread make another.
    if (thread.stop_kind() == Tracee::Stop::Exec)
      return thread.run_to_next_stop() ? ExecResult::Begun : ExecResult::Failed;
    if (thread.stop_kind() == Tracee::Stop::JobControl) break;
    if (thread.stop_kind() != Tracee::Stop::SystemCall || !is_in_exec(state)) {
      ++other_stops;
    } else if (static_cast<long>(state.rax) == -ENOSYS) {  // which it is on entering a call
      if (is_privileged(program_of(pid, state))) return ExecResult::Privileged;
    } else if (after_failure == AfterFailure::Stop) {
      return ExecResult::Failed;
    }
  }
  return ExecResult::Lost;
}

}  // namespace prof::platform
