// A SimulatedMachine as the polling sampler sees it.

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/record/polling/system_traits.h"
#include "tests/support/named_source.h"
#include "tests/support/simulated_machine.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t cycles_per_stop = 20'000;  // a suspension runs on the thread itself, even on a blocked one

bool is_linux(const SimulatedMachine& machine) { return machine.model().system == System::Linux; }

ThreadClocks clocks_of(const SimulatedMachine& machine, const SimulatedThread& thread) {
  ThreadClocks clocks{.cpu = {.user = thread.cpu_clock}};
  if (machine.model().counts_cycles) clocks.cycles = thread.cycles;
  if (is_linux(machine)) clocks.switches = thread.switches;
  return clocks;
}

// The step that its registers show it in.
const Step& visible_step(const SimulatedThread& thread) {
  return thread.returning_from && !thread.step().is_blocked() ? *thread.returning_from : thread.step();
}

// Registers change as a thread runs in user code, and stay the same from one system call to the next in a loop.
ThreadSnapshot snapshot_of(const SimulatedMachine& machine, const SimulatedThread& thread) {
  const Step& step = visible_step(thread);
  const bool is_in_user_code = step.kind == Step::Kind::Run || step.kind == Step::Kind::Ready;
  const std::uint64_t progress = is_in_user_code ? thread.cpu.count() : 0;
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

// Stops threads as each system does.
class Stopper {
 public:
  explicit Stopper(SimulatedMachine& machine) : machine_(machine) {}

  // Windows: a thread that is waiting for a CPU must be given one before it can stop, and prof waits for that.
  StopResult suspend(SimulatedThread& thread) {
    const TimePoint start = machine_.now();
    machine_.run_until(TimePoint::max(), [&] { return thread.is_on_cpu || !thread.is_runnable(); });
    if (!thread.is_alive()) return StopFailed{};
    Stop stop = hold(thread);
    stop.time = start;
    stop.length = machine_.now() - start;
    return stop;
  }

  // Linux: a thread stops on its next way out to user code, or at once if that means waking it.
  void request(SimulatedThread& thread) { pending_.insert(&thread); }
  bool is_pending(SimulatedThread& thread) const { return pending_.contains(&thread); }
  void forget_requests() { pending_.clear(); }

  std::vector<Stop> serve_until(TimePoint time) {
    const auto can_stop = [](const SimulatedThread* thread) {
      return !thread->is_runnable() ||
             (thread->is_on_cpu && (thread->step().kind == Step::Kind::Run || thread->returning_from));
    };
    std::vector<Stop> stops;
    while (true) {
      machine_.run_until(time, [&] { return std::ranges::any_of(pending_, can_stop); });
      const auto next = std::ranges::find_if(pending_, can_stop);
      if (next == pending_.end()) return stops;
      SimulatedThread& thread = *pending_.extract(next).value();
      if (thread.is_alive()) stops.push_back(hold(thread));
    }
  }

 private:
  struct ByTid {
    bool operator()(const SimulatedThread* left, const SimulatedThread* right) const { return left->tid < right->tid; }
  };

  Stop hold(SimulatedThread& thread) {
    ++machine_.counts.stops;
    if (thread.step().is_blocked()) ++machine_.counts.stops_of_blocked_threads;
    machine_.scheduler().set_suspended(thread, true);
    Stop stop{thread.pid, thread.tid, machine_.now(), snapshot_of(machine_, thread), site_of(machine_, thread)};
    if (is_linux(machine_)) stop.exact_clocks = clocks_of(machine_, thread);
    thread.cycles += cycles_per_stop;
    machine_.run_until(machine_.now() + machine_.model().stop_length);
    machine_.scheduler().set_suspended(thread, false);
    return stop;
  }

  SimulatedMachine& machine_;
  std::set<SimulatedThread*, ByTid> pending_;
};

class Thread final : public PolledThread {
 public:
  Thread(SimulatedMachine& machine, Stopper& stopper, SimulatedThread& thread)
      : machine_(machine), stopper_(stopper), thread_(thread) {}

  // A handle keeps a thread's times after its end. /proc does not.
  std::optional<ThreadClocks> clocks() override {
    ++machine_.counts.clock_readings;
    if (is_linux(machine_) && !thread_.is_alive()) return std::nullopt;
    return clocks_of(machine_, thread_);
  }
  std::optional<bool> is_runnable() override {
    return is_linux(machine_) ? std::optional(thread_.is_runnable()) : std::nullopt;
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

  StopResult stop() override {
    if (!thread_.is_alive()) return StopFailed{};
    if (!is_linux(machine_)) return stopper_.suspend(thread_);
    stopper_.request(thread_);
    return StopRequested{};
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

  std::optional<CpuTime> cpu_clock() override {
    if (!machine_.model().has_process_clock) return std::nullopt;
    CpuTime sum;
    for (const SimulatedThread& thread : machine_.scheduler().threads()) {
      if (thread.pid == script_.pid) sum.user += thread.cpu_clock;
    }
    return sum;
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
    ModuleList list{script_.name};
    for (const ModuleScript& module : machine_.loaded_modules(script_)) {
      const AddressRange range = AddressRange::sized(module.base, SimulatedMachine::module_size);
      list.regions.push_back({range, std::hash<std::string>()(module.name), module.name});
    }
    return list;
  }

  // The end of the loader's list.
  std::optional<std::string> module_mark() override {
    if (has_ended()) return std::nullopt;
    return machine_.loaded_modules(script_).back().name;
  }

  Mapping mapping_of(const CodeRegion& region) override {
    return {region.range.start, region.range.end, 0, std::make_shared<NamedSource>(region.path)};
  }

 private:
  SimulatedMachine& machine_;
  Stopper& stopper_;
  const ProcessScript& script_;
};

class Target final : public PolledTarget {
 public:
  explicit Target(SimulatedMachine& machine)
      : machine_(machine), stopper_(machine), traits_(is_linux(machine) ? ptrace_traits() : windows_traits()) {}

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
    return stopper_.serve_until(time > machine_.now() ? time + machine_.timer_lateness() : time);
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
