#include "platform/linux/sampling/ptrace/ptrace_target.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "core/record/polling/system_traits.h"
#include "platform/known_work.h"
#include "platform/linux/sampling/attach_errors.h"
#include "platform/linux/sampling/ptrace/ptrace_process.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

class PtraceTarget final : public PolledTarget {
 public:
  PtraceTarget(bool asks_runtimes, EventQueue& events)
      : shared_{MappedFiles(asks_runtimes, events)},
        own_start_ticks_(read_status(own_pid()).value_or(TaskStatus{}).start_ticks) {
    if (!ProcThread(own_pid(), Tid{number(own_pid())}).clocks()) {
      throw Error("the ptrace sampler needs /proc/PID/schedstat, which this kernel lacks",
                  "`prof doctor` shows what works on this machine");
    }
  }
  ~PtraceTarget() override { shared_.stopper.release_all(); }

  const PollingTraits& traits() const override { return traits_; }

  std::unique_ptr<PolledProcess> open(Pid pid, Relation relation) override {
    switch (relation) {
      case Relation::Attached:
        check_attachable(pid);
        check_traceable(pid);
        add_attached(shared_.family, pid);
        break;
      case Relation::Command:
        check_traceable(pid);
        shared_.stopper.spare(pid);
        shared_.family.add(pid, EarlierTime::Counted);
        break;
      case Relation::Descendant:
        if (!is_followed(pid)) return nullptr;
        shared_.family.add(pid, EarlierTime::Counted);
        break;
    }
    return std::make_unique<PtraceProcess>(pid, shared_);
  }

  std::vector<Stop> wait_until(TimePoint time) override {
    // Timers are otherwise up to 50 µs late. It is set only now, so that a launched command does not inherit it.
    if (!std::exchange(has_tightened_timers_, true)) prctl(PR_SET_TIMERSLACK, Nanoseconds(1us).count());
    shared_.is_in_tick = false;
    shared_.stopper.serve_until(time, shared_.copier());
    std::vector<Stop> stops;
    stops.reserve(shared_.stops.size());
    for (auto& [tid, stop] : shared_.stops) stops.push_back(std::move(stop));
    shared_.stops.clear();
    std::ranges::sort(stops, {}, &Stop::time);
    return stops;
  }

  TimeAfterEnds time_after_ends() override {
    const FamilyClock::Gains gains = shared_.family.read_all();
    TimeAfterEnds time{gains.unread_children};
    for (const auto& [pid, process] : gains.processes) {
      if (process.was_ending) time.of_exits += process.time.system;
    }
    return time;
  }

  void release() override { shared_.stopper.release_all(); }

 private:
  // A real stop would interrupt a thread that is blocked, so this asks for other things that take the same permission.
  void check_traceable(Pid pid) {
    const std::string tracer = read_status_field(pid, "TracerPid");
    if (tracer != "0" && !tracer.empty()) throw attach_refusal(pid, "ptrace", EPERM);
    if (!read_file(proc_path(pid, "syscall")) && (errno == EPERM || errno == EACCES))
      throw attach_refusal(pid, "ptrace", errno);
    // A seccomp filter refuses the call whatever its target. Without one, the answer is that there is no such thread.
    constexpr Tid no_thread{std::numeric_limits<pid_t>::max()};
    if (const int reason = shared_.stopper.request(Pid{}, no_thread); reason != ESRCH)
      throw attach_refusal(pid, "ptrace", reason);
  }

  // As with perf events, only the children that are born after prof are followed.
  bool is_followed(Pid child) const {
    const std::optional<TaskStatus> status = child == own_pid() ? std::nullopt : read_status(child);
    return status && !status->has_ended() && status->start_ticks >= own_start_ticks_;
  }

  const PollingTraits traits_ = ptrace_traits();
  PtraceShared shared_;
  std::uint64_t own_start_ticks_;
  bool has_tightened_timers_ = false;
};

}  // namespace

std::unique_ptr<PolledTarget> make_ptrace_target(bool asks_runtimes, EventQueue& events) {
  return std::make_unique<PtraceTarget>(asks_runtimes, events);
}

}  // namespace prof::platform
