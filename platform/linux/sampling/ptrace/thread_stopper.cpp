#include "platform/linux/sampling/ptrace/thread_stopper.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "platform/linux/newer_glibc.h"
#include "platform/linux/processes/interrupted_call.h"
#include "platform/linux/processes/proc_files.h"
#include "platform/linux/processes/signal_mask.h"
#include "platform/linux/processes/traced_registers.h"
#include "platform/linux/sampling/sleep.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

// Nearly every stop is answered well within this, so only older requests are checked for a thread that has ended.
constexpr Nanoseconds usual_answer_time = 2ms;

ThreadSnapshot registers_of(const user_regs_struct& state) {
  ThreadSnapshot snapshot{
      {{state.rax, state.rcx, state.rdx, state.rbx, state.rsp, state.rbp, state.rsi, state.rdi, state.r8, state.r9,
        state.r10, state.r11, state.r12, state.r13, state.r14, state.r15, state.rip}}};
  if (is_32_bit(state)) snapshot.narrow_to_32_bit();
  return snapshot;
}

std::optional<siginfo_t> find_stop(idtype_t kind, id_t id, int flags = 0) {
  siginfo_t stop{};
  const bool is_found =
      waitid(kind, id, &stop, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD | flags) == 0 && stop.si_pid != 0;
  return is_found ? std::optional(stop) : std::nullopt;
}

// A thread in a ptrace stop. It is let go when this is destroyed, as if it had never been stopped.
template <class OnDetached>
class StoppedThread {
 public:
  StoppedThread(const siginfo_t& stop, OnDetached on_detached)
      : tid_(stop.si_pid), status_(stop.si_status), on_detached_(std::move(on_detached)) {
    if (ptrace(PTRACE_GETREGS, tid_, nullptr, &state_.emplace()) != 0) state_.reset();
  }
  StoppedThread(const StoppedThread&) = delete;

  ~StoppedThread() {
    // The status of prof's own stop, and of one for job control, has an event above its signal. Otherwise the thread
    // stopped first to take a signal, which must be passed on.
    const bool is_event = status_ >> 8 == PTRACE_EVENT_STOP;
    const int signal = status_ & 0xff;
    // A stop for job control interrupts the call with or without prof.
    const bool is_job_control = is_event && signal != SIGTRAP;
    if (state_ && !is_job_control) restart_interrupted_call(tid_, *state_);
    if (ptrace(PTRACE_DETACH, tid_, nullptr, static_cast<long>(is_event ? 0 : signal)) == 0) on_detached_();
  }

  const std::optional<user_regs_struct>& state() const { return state_; }

 private:
  pid_t tid_;
  int status_;
  OnDetached on_detached_;
  std::optional<user_regs_struct> state_;
};

}  // namespace

ThreadStopper::ThreadStopper() : child_signals_(signal_set({SIGCHLD})) {
  pthread_sigmask(SIG_BLOCK, &child_signals_, nullptr);
}

int ThreadStopper::request(Pid pid, Tid tid) {
  if (ptrace(PTRACE_SEIZE, number(tid), nullptr, nullptr) != 0) return errno;
  ptrace(PTRACE_INTERRUPT, number(tid), nullptr, nullptr);
  pending_[tid] = {pid, Clock::now()};
  return 0;
}

void ThreadStopper::serve(const siginfo_t& stop, const Visit& visit) {
  const auto tid = static_cast<Tid>(stop.si_pid);
  // One that was killed meanwhile cannot be detached from, and stays pending, to be reaped.
  const StoppedThread thread(stop, [&] { pending_.erase(tid); });
  if (const std::optional<user_regs_struct>& state = thread.state())
    visit(tid, registers_of(*state), static_cast<long>(state->orig_rax) >= 0);
}

// A parent is also told of the stops of a child that another of its own threads is tracing, as when probes are placed.
// Such a stop must not be consumed, and hides the others from a wait for any child.
void ThreadStopper::serve_stopped(const Visit& visit) {
  while (const std::optional<siginfo_t> next = find_stop(P_ALL, 0, WNOWAIT)) {
    const Pid id = static_cast<Pid>(next->si_pid);
    const bool is_trapped = next->si_code == CLD_TRAPPED;
    if (is_trapped && pending_.contains(Tid{number(id)})) {
      serve(*next, visit);  // detaching ends the stop, so it need not be consumed
      if (pending_.empty()) return;
      if (!pending_.contains(Tid{number(id)})) continue;
    } else if (is_trapped && read_tracer(id) != static_cast<Pid>(own_tid())) {
      return serve_pending(visit);
    }
    const std::optional<siginfo_t> stop = find_stop(P_PID, number(id));
    if (stop && stop->si_code == CLD_TRAPPED) serve(*stop, visit);
  }
}

void ThreadStopper::serve_pending(const Visit& visit) {
  for (const auto& [tid, request] : std::map(pending_)) {
    if (const std::optional<siginfo_t> stop = find_stop(P_PID, number(tid)); stop && stop->si_code == CLD_TRAPPED)
      serve(*stop, visit);
  }
}

// A traced thread that ends must be reaped by its tracer before its parent hears of it.
void ThreadStopper::forget_ended() {
  std::erase_if(pending_, [&](const auto& entry) {
    if (Clock::now() - entry.second.since < usual_answer_time || spared_ == Pid{number(entry.first)}) return false;
    siginfo_t end{};
    if (waitid(P_PID, number(entry.first), &end, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) != 0) return true;
    return end.si_pid != 0 && end.si_code != CLD_TRAPPED &&
           waitid(P_PID, number(entry.first), &end, WEXITED | WNOHANG | __WALL) == 0;
  });
}

void ThreadStopper::serve_until(TimePoint until, const Visit& visit) {
  do {
    const timespec timeout = time_until(until);
    if (sigtimedwait(&child_signals_, nullptr, &timeout) > 0 || !pending_.empty()) serve_stopped(visit);
  } while (Clock::now() < until);
  forget_ended();
}

void ThreadStopper::release_all() {
  const auto can_stop = [](const auto& entry) {
    const std::optional<TaskStatus> status = read_status(entry.second.pid, entry.first);
    return status && !status->has_ended();
  };
  do {
    serve_until(Clock::now() + usual_answer_time + 1ms, [](Tid, const ThreadSnapshot&, bool) {});
  } while (std::ranges::any_of(pending_, can_stop));
}

}  // namespace prof::platform
