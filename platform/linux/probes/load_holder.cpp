#include "platform/linux/probes/load_holder.h"

#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <future>

#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/attach_errors.h"

namespace prof::platform {
namespace {

constexpr int system_call_stop = SIGTRAP | 0x80;  // as PTRACE_O_TRACESYSGOOD marks it
// Interrupts the tracing thread's waitid. By default it is ignored, so giving it an empty handler changes nothing else.
constexpr int wake_signal = SIGURG;

// rdx is the protection in both calls. At the stop on entering a call, rax is -ENOSYS, so only a success matches.
bool has_just_mapped_code(pid_t tid) {
  user_regs_struct state{};
  return ptrace(PTRACE_GETREGS, tid, nullptr, &state) == 0 &&
         (state.orig_rax == SYS_mmap || state.orig_rax == SYS_mprotect) && (state.rdx & PROT_EXEC) != 0 &&
         static_cast<long>(state.rax) >= 0;
}

Pid process_of(pid_t tid) {
  return static_cast<Pid>(std::atoi(read_status_field(static_cast<Pid>(tid), "Tgid").c_str()));
}

}  // namespace

LoadHolder::LoadHolder(Pid command, std::function<bool(Pid)> on_code) {
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int) {};
  sigaction(wake_signal, &interrupt, nullptr);

  std::promise<int> seized;
  std::future<int> result = seized.get_future();
  thread_ = std::thread([this, command, on_code = std::move(on_code), seized = std::move(seized)]() mutable {
    constexpr long options =
        PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    const int reason = ptrace(PTRACE_SEIZE, number(command), nullptr, options) == 0 ? 0 : errno;
    seized.set_value(reason);
    if (reason == 0) follow(command, on_code);
    has_ended_ = true;
  });
  if (const int reason = result.get()) {
    thread_.join();
    throw attach_refusal(command, "ptrace", reason);
  }
}

LoadHolder::~LoadHolder() {
  // A signal that arrives just before the thread begins to wait is lost, so it is repeated.
  for (should_end_ = true; !has_ended_; std::this_thread::sleep_for(std::chrono::milliseconds(1)))
    pthread_kill(thread_.native_handle(), wake_signal);
  thread_.join();
}

void LoadHolder::follow(Pid command, const std::function<bool(Pid)>& on_code) const {
  while (!should_end_) {
    // WNOWAIT leaves the event in place, because whoever launched the command must collect its exit status.
    siginfo_t event{};
    if (waitid(P_ALL, 0, &event, WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD) != 0) {
      if (errno == EINTR) continue;
      return;
    }
    const pid_t tid = event.si_pid;
    if (event.si_code != CLD_TRAPPED) {
      if (tid == static_cast<pid_t>(command)) return;
      waitpid(tid, nullptr, __WALL);
      continue;
    }
    const int signal = event.si_status & 0xff;
    const int ptrace_event = event.si_status >> 8;
    const bool has_new_code =
        ptrace_event == PTRACE_EVENT_EXEC || (signal == system_call_stop && has_just_mapped_code(tid));
    if (has_new_code && on_code(process_of(tid))) return;
    const bool is_job_control = ptrace_event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    const bool is_own_signal = ptrace_event == 0 && signal != system_call_stop;  // the program's, to be passed on
    ptrace(is_job_control ? PTRACE_LISTEN : PTRACE_SYSCALL, tid, nullptr,
           static_cast<long>(is_own_signal ? signal : 0));
  }
}

}  // namespace prof::platform
