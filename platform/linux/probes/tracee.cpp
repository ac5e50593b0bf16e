#include "platform/linux/probes/tracee.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>
#include <utility>

#include "core/base/clock.h"
#include "platform/linux/processes/interrupted_call.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/sampling/attach_errors.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

constexpr long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC;
constexpr int system_call_stop = SIGTRAP | 0x80;  // as PTRACE_O_TRACESYSGOOD marks it
constexpr int look_only = WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD;

// Waiting is by polling, because a process's first thread can end without its tracer being told.
constexpr Nanoseconds yielding_time = 200us;
constexpr Nanoseconds usual_answer_time = 2ms;
constexpr Nanoseconds poll_pause = 50us;
// For prof's own sampler to let go of the thread.
constexpr Nanoseconds longest_own_hold = 5s;

bool has_ended(Pid pid, Tid tid) {
  const std::optional<TaskStatus> status = read_status(pid, tid);
  return !status || status->has_ended();
}

// Returns errno, or 0 once the thread is this one's to wait for.
int seize(Pid pid, Tid tid) {
  constexpr int tries_if_untraced = 3;  // the sampler may have let go just now
  int untraced = 0;
  for (const TimePoint end = Clock::now() + longest_own_hold;; std::this_thread::sleep_for(poll_pause)) {
    const int reason = ptrace(PTRACE_SEIZE, number(tid), nullptr, options) == 0 ? 0 : errno;
    if (reason != 0 && has_ended(pid, tid)) return ESRCH;
    // This also works if the sampler, on this same thread, has just asked it to stop.
    if (ptrace(PTRACE_INTERRUPT, number(tid), nullptr, nullptr) == 0 || reason == 0) return 0;
    const Pid tracer = read_tracer(Pid{number(tid)});
    const bool may_clear = tracer == Pid{} ? ++untraced < tries_if_untraced : is_own_thread(tracer);
    if (!may_clear || Clock::now() > end) return reason;
  }
}

}  // namespace

Tracee::Tracee(Pid pid, Tid tid, Group* group) : pid_(pid), tid_(static_cast<pid_t>(tid)), group_(group) {}

std::unique_ptr<Tracee> Tracee::stop(Pid pid, Tid tid, Group* group) {
  const int reason = seize(pid, tid);
  if (reason == ESRCH) return nullptr;
  if (reason != 0) throw attach_refusal(pid, "ptrace", reason);
  std::unique_ptr<Tracee> tracee(new Tracee(pid, tid, group));
  if (!tracee->wait()) return nullptr;
  ptrace(PTRACE_SETOPTIONS, tracee->tid_, nullptr, options);
  if (group) group->insert(tracee->tid_);
  return tracee;
}

Tracee::~Tracee() {
  if (group_) group_->erase(tid_);
  // It fails if the thread has been killed meanwhile, and it must then be reaped.
  while (ptrace(PTRACE_DETACH, tid_, nullptr, signal_to_pass()) != 0 && wait()) {
  }
}

Tracee::Stop Tracee::stop_kind() const {
  const int event = status_ >> 8;
  const int signal = status_ & 0xff;
  if (event == PTRACE_EVENT_EXEC) return Stop::Exec;
  if (event == PTRACE_EVENT_STOP) return signal == SIGTRAP ? Stop::Interrupted : Stop::JobControl;
  return signal == system_call_stop ? Stop::SystemCall : Stop::Signal;
}

long Tracee::signal_to_pass() const { return stop_kind() == Stop::Signal ? status_ : 0; }

// Its parent hears of its end only after its tracer. If that parent is prof, the exit status is the launcher's to take.
void Tracee::reap_if_ended(pid_t tid) const {
  siginfo_t event{};
  if (waitid(P_PID, tid, &event, look_only) != 0 || event.si_pid == 0 || event.si_code == CLD_TRAPPED) return;
  const bool is_own_child =
      tid == static_cast<pid_t>(pid_) && read_status(pid_).value_or(TaskStatus{}).parent == static_cast<Pid>(getpid());
  if (!is_own_child) waitid(P_PID, tid, &event, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
}

bool Tracee::wait() {
  for (const TimePoint start = Clock::now();;) {
    siginfo_t event{};
    if (waitid(P_PID, tid_, &event, look_only) != 0) {
      // A thread that begins a program takes its process's ID.
      const auto leader = static_cast<pid_t>(pid_);
      if (group_ || std::exchange(tid_, leader) == leader) return false;
      continue;
    }
    if (event.si_pid != 0 && event.si_code != CLD_TRAPPED) break;
    // After an exec that changed the thread's ID, the kernel refuses every request until the stop has been consumed.
    if (siginfo_t same{}; event.si_pid != 0 && event.si_status >> 8 == PTRACE_EVENT_EXEC)
      waitid(P_PID, tid_, &same, look_only & ~(WNOWAIT | WEXITED));
    if (event.si_pid != 0 && ptrace(PTRACE_GETREGS, tid_, nullptr, &registers_) == 0) {
      status_ = event.si_status;
      // A stop for job control interrupts the call with or without prof.
      if (stop_kind() == Stop::Interrupted || stop_kind() == Stop::Signal) restart_interrupted_call(tid_, registers_);
      return true;
    }
    const Nanoseconds waited = Clock::now() - start;
    if (waited > usual_answer_time) {
      for (const pid_t other : group_ ? *group_ : Group()) reap_if_ended(other);
      if (has_ended(pid_, static_cast<Tid>(tid_))) break;
    }
    waited < yielding_time ? std::this_thread::yield() : std::this_thread::sleep_for(poll_pause);
  }
  reap_if_ended(tid_);
  return false;
}

bool Tracee::set_registers(const user_regs_struct& registers) {
  registers_ = registers;
  return ptrace(PTRACE_SETREGS, tid_, nullptr, &registers_) == 0;
}

bool Tracee::run_to_next_stop() { return ptrace(PTRACE_SYSCALL, tid_, nullptr, signal_to_pass()) == 0 && wait(); }

bool Tracee::deliver_signals() {
  while (stop_kind() == Stop::Signal) {
    ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr);
    if (ptrace(PTRACE_CONT, tid_, nullptr, signal_to_pass()) != 0 || !wait()) return false;
  }
  return true;
}

}  // namespace prof::platform
