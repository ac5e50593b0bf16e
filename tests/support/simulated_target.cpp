// A SimulatedMachine as the polling sampler sees it.

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/record/polling/system_traits.h"
#include "tests/support/named_source.h"
#include "tests/support/simulated_machine.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

bool is_linux(const SimulatedMachine& machine) { return machine.model().system == System::Linux; }
bool is_wine(const SimulatedMachine& machine) {
  return machine.model().cpu_clock == SystemModel::CpuClock::RoundedDown;
}

// For a thread, or for the sums of a process's.
CpuClocks clocks_of(const SimulatedMachine& machine, CpuTime truth, CpuTime clock) {
  const Nanoseconds step = machine.model().clock_step;
  CpuClocks clocks{is_wine(machine) ? CpuTime{truth.user / step * step, truth.system / step * step} : clock};
  if (machine.model().counts_cycles) clocks.cycle_time = truth.total();
  return clocks;
}

CpuClocks clocks_of(const SimulatedMachine& machine, const SimulatedThread& thread) {
  if (is_linux(machine)) return {{thread.cpu_clock.total()}, std::nullopt, thread.switches, thread.ready_clock};
  if (is_wine(machine) && !thread.is_alive()) return {};
  CpuClocks clocks = clocks_of(machine, thread.cpu, thread.cpu_clock);
  if (machine.model().tells_state && !clocks.cycle_time) clocks.switches = thread.switches;
  return clocks;
}

// Windows has the end of the loader's list, and Linux the whole of it.
std::string module_mark_of(const SimulatedMachine& machine, Pid pid) {
  std::string mark;
  for (const ModuleScript& module : machine.loaded_modules(*machine.script_of(pid))) {
    if (!is_linux(machine)) mark.clear();
    mark += ' ' + module.name;
  }
  return mark;
}

// The step that its registers show it in.
const Step& visible_step(const SimulatedThread& thread) {
  return thread.returning_from && !thread.step().is_blocked() ? *thread.returning_from : thread.step();
}

// Registers change as a thread runs in user code, and stay the same from one system call to the next in a loop.
ThreadSnapshot snapshot_of(const SimulatedMachine& machine, const SimulatedThread& thread) {
  const Step& step = visible_step(thread);
  const bool is_in_user_code = step.kind == Step::Kind::Run || step.kind == Step::Kind::Ready;
  const std::uint64_t progress = is_in_user_code ? thread.cpu.user.count() : 0;
  ThreadSnapshot snapshot;
  snapshot.registers[Register::Rip] = machine.address_of(thread.pid, step.place) + progress % 7;
  snapshot.registers[Register::Rax] = progress;
  return snapshot;
}

// Only Windows has a list of the calls that wait.
StopSite site_of(const SimulatedMachine& machine, const SimulatedThread& thread) {
  const Step::Kind kind = visible_step(thread).kind;
  if (kind == Step::Kind::Run || kind == Step::Kind::Ready) return StopSite::UserCode;
  return kind == Step::Kind::Wait && !is_linux(machine) ? StopSite::WaitingCall : StopSite::SystemCall;
}

void hold_prof_up(SimulatedMachine& machine) {
  const Nanoseconds longest = machine.model().longest_hold_up;
  if (longest == 0ns || machine.random_up_to(longest) < longest / 2) return;
  machine.run_until(machine.now() + machine.random_up_to(longest),
                    [&] { return std::ranges::none_of(machine.scheduler().threads(), &SimulatedThread::is_on_cpu); });
}

// Stops threads as each system does.
class Stopper {
 public:
  explicit Stopper(SimulatedMachine& machine) : machine_(machine) {}

  // On Windows, a thread that is waiting for a CPU stops when it is given one. On Linux, a thread stops on its next way
  // out to user code, or at once if that means waking it.
  StopResult stop(SimulatedThread& thread, const StopRequest& request) {
    hold_prof_up(machine_);
    const Pending pending{machine_.now(), request.with_module_mark};
    if (!is_linux(machine_)) {
      machine_.run_until(request.patience ? pending.since + *request.patience : TimePoint::max(),
                         [&] { return can_stop(thread); });
      if (!thread.is_alive()) return StopFailed{};
      if (can_stop(thread)) return hold(thread, pending);
    }
    pending_[&thread] = pending;
    return StopRequested{};
  }

  bool is_pending(SimulatedThread& thread) const { return pending_.contains(&thread); }
  void forget_requests() { pending_.clear(); }

  std::vector<Stop> serve_until(TimePoint time) {
    const auto is_answered = [&](const auto& entry) { return can_stop(*entry.first); };
    std::vector<Stop> stops;
    while (true) {
      machine_.run_until(time, [&] { return std::ranges::any_of(pending_, is_answered); });
      const auto next = std::ranges::find_if(pending_, is_answered);
      if (next == pending_.end()) return stops;
      const auto entry = pending_.extract(next);
      if (entry.key()->is_alive()) stops.push_back(hold(*entry.key(), entry.mapped()));
    }
  }

 private:
  struct Pending {
    TimePoint since;
    bool with_module_mark = false;
  };
  struct ByTid {
    bool operator()(const SimulatedThread* left, const SimulatedThread* right) const { return left->tid < right->tid; }
  };

  bool can_stop(const SimulatedThread& thread) const {
    if (!thread.is_runnable()) return true;
    return thread.is_on_cpu && (!is_linux(machine_) || thread.step().kind == Step::Kind::Run || thread.returning_from);
  }

  Stop hold(SimulatedThread& thread, const Pending& pending) {
    const SystemModel& model = machine_.model();
    ++machine_.counts.stops;
    if (thread.step().is_blocked()) {
      ++machine_.counts.stops_of_blocked_threads;
      thread.switches += 2;
    }
    machine_.scheduler().set_suspended(thread, true);
    Stop stop{thread.pid, thread.tid, machine_.now(), snapshot_of(machine_, thread), site_of(machine_, thread)};
    if (is_linux(machine_) || model.counts_cycles) stop.exact_clocks = clocks_of(machine_, thread);
    if (pending.with_module_mark) stop.module_mark = module_mark_of(machine_, thread.pid);
    thread.cpu.system += model.cpu_per_stop / 2 + machine_.random_up_to(model.cpu_per_stop);
    machine_.run_until(machine_.now() + model.stop_length);
    machine_.scheduler().set_suspended(thread, false);
    if (is_linux(machine_)) return stop;
    stop.time = pending.since;
    stop.length = machine_.now() - pending.since;
    return stop;
  }

  SimulatedMachine& machine_;
  std::map<SimulatedThread*, Pending, ByTid> pending_;
};

class Thread final : public PolledThread {
 public:
  Thread(SimulatedMachine& machine, Stopper& stopper, SimulatedThread& thread)
      : machine_(machine), stopper_(stopper), thread_(thread) {}

  // A handle keeps a thread's times after its end. /proc does not.
  std::optional<CpuClocks> clocks() override {
    ++machine_.counts.clock_readings;
    machine_.run_until(machine_.now() + machine_.model().reading_cost);
    if (is_linux(machine_) && !thread_.is_alive()) return std::nullopt;
    return clocks_of(machine_, thread_);
  }
  std::optional<ThreadState> state() override {
    if (!machine_.model().tells_state) return std::nullopt;
    if (!thread_.is_runnable()) return ThreadState::Blocked;
    if (is_linux(machine_)) return ThreadState::Runnable;
    return thread_.is_on_cpu && !machine_.scheduler().would_be_displaced(thread_) ? ThreadState::Running
                                                                                  : ThreadState::Ready;
  }
  BlockedStack read_blocked_stack() override {
    if (!is_linux(machine_) || !thread_.is_alive() || thread_.is_runnable()) return NotBlocked{};
    return snapshot_of(machine_, thread_);
  }
  std::string name() override { return is_linux(machine_) && !thread_.is_alive() ? "" : thread_.script.name; }
  bool has_ended() override { return !is_linux(machine_) && !thread_.is_alive(); }
  // A process's first thread is taken to start its children.
  std::vector<Pid> children() override {
    const bool is_first = number(thread_.tid) == number(thread_.pid);
    return is_linux(machine_) && is_first ? machine_.live_children_of(thread_.pid) : std::vector<Pid>();
  }

  ThreadAccess access() override {
    return {.read = [](std::uint64_t, std::span<char>) { return false; }};
  }

  StopResult stop(const StopRequest& request) override {
    return thread_.is_alive() ? stopper_.stop(thread_, request) : StopFailed{};
  }
  bool is_stop_pending() const override { return stopper_.is_pending(thread_); }

 private:
  SimulatedMachine& machine_;
  Stopper& stopper_;
  SimulatedThread& thread_;
};

class Process final : public PolledProcess {
 public:
  Process(SimulatedMachine& machine, Stopper& stopper, const ProcessScript& script)
      : machine_(machine), stopper_(stopper), script_(script) {}

  std::string name() override { return script_.name; }
  bool has_ended() override { return machine_.has_ended(script_.pid); }

  // Under Wine it goes with the process. On Linux that is so once it has been reaped, which prof does last.
  std::optional<CpuClocks> clocks() override {
    if (has_ended() && (is_wine(machine_) || (is_linux(machine_) && script_.parent))) return std::nullopt;
    CpuTime truth;
    CpuTime clock;
    for (const SimulatedThread& thread : machine_.scheduler().threads()) {
      if (thread.pid != script_.pid) continue;
      truth = truth + thread.cpu;
      clock = clock + thread.cpu_clock;
    }
    return clocks_of(machine_, truth, clock);
  }

  std::vector<ListedThread> list_threads(const std::function<bool(Tid)>& is_known) override {
    std::vector<ListedThread> listed;
    for (SimulatedThread& thread : machine_.scheduler().threads()) {
      if (thread.pid != script_.pid) continue;
      if (is_known(thread.tid)) {
        if (thread.is_alive() || !is_linux(machine_)) listed.push_back({thread.tid});
      } else if (thread.is_alive()) {
        listed.push_back({thread.tid, std::make_unique<Thread>(machine_, stopper_, thread)});
      }
    }
    return listed;
  }

  ModuleListing list_modules() override {
    if (has_ended()) return ModulesUnchanged{};
    ModuleList list{.program_path = script_.name, .mark = module_mark_of(machine_, script_.pid)};
    for (const ModuleScript& module : machine_.loaded_modules(script_)) {
      const AddressRange range = AddressRange::sized(module.base, SimulatedMachine::module_size);
      list.regions.push_back({range, std::hash<std::string>()(module.name), module.name});
    }
    return list;
  }

  std::optional<std::string> module_mark() override {
    if (has_ended()) return std::nullopt;
    return module_mark_of(machine_, script_.pid);
  }

  Mapping mapping_of(const CodeRegion& region) override {
    return {region.range.start, region.range.end, 0, std::make_shared<NamedSource>(region.path)};
  }

 private:
  SimulatedMachine& machine_;
  Stopper& stopper_;
  const ProcessScript& script_;
};

PollingTraits traits_of(const SimulatedMachine& machine) {
  const SystemModel& model = machine.model();
  if (is_linux(machine)) return ptrace_traits();
  return windows_traits({is_wine(machine), model.tells_state,
                         model.counts_cycles ? std::optional(model.cpu_per_stop) : std::nullopt, model.cpus});
}

class Target final : public PolledTarget {
 public:
  explicit Target(SimulatedMachine& machine) : machine_(machine), stopper_(machine), traits_(traits_of(machine)) {}

  const PollingTraits& traits() const override { return traits_; }

  std::unique_ptr<PolledProcess> open(Pid pid, Relation /*relation*/) override {
    const ProcessScript* script = machine_.script_of(pid);
    if (!script || !machine_.has_started(*script) || machine_.has_ended(pid))
      throw Error("no such process", "it may have ended", ErrorKind::NoSuchProcess);
    if (machine_.uptime() < script->start + script->starting_for)
      throw Error("it cannot be read yet", "try again", ErrorKind::StillStarting);
    if (script->is_denied) throw Error("access is denied", "ask its owner\nor an administrator");
    return std::make_unique<Process>(machine_, stopper_, *script);
  }

  std::vector<Stop> wait_until(TimePoint time) override {
    std::vector<Stop> stops = stopper_.serve_until(
        time > machine_.now() ? time + machine_.random_up_to(machine_.model().timer_lateness) : time);
    hold_prof_up(machine_);
    return stops;
  }

  void release() override {
    stopper_.forget_requests();
    ++machine_.counts.releases;
  }

 private:
  SimulatedMachine& machine_;
  Stopper stopper_;
  PollingTraits traits_;
};

}  // namespace

std::unique_ptr<PolledTarget> SimulatedMachine::make_target() { return std::make_unique<Target>(*this); }

}  // namespace prof::test
