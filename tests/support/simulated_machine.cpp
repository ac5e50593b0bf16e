#include "tests/support/simulated_machine.h"

#include <algorithm>

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t first_unscripted_base = 0x7f0000000000;

std::pair<std::string, std::string> split_place(const std::string& place) {
  const std::size_t mark = place.find('!');
  return {place.substr(0, mark), place.substr(mark + 1)};
}

class LeafUnwinder final : public Unwinder {
 public:
  StackEnd unwind(const AddressSpace& space, const ThreadSnapshot& thread, std::vector<UnwoundFrame>& frames) override {
    const std::uint64_t rip = thread.registers[Register::Rip];
    const Mapping* mapping = space.find(rip);
    frames.push_back(mapping ? UnwoundFrame{mapping->source.get(), rip - mapping->start} : UnwoundFrame{nullptr, rip});
    return StackEnd::Root;
  }
  Module describe(ModuleSource& source) override { return {ElfOrigin{}, source.path()}; }
};

}  // namespace

SystemModel linux_model() {
  return {.name = "Linux",
          .cpu_clock = SystemModel::CpuClock::LagsWhileRunning,
          .clock_step = 4ms,
          .tells_state = true,
          .stop_length = 30us,
          .reading_cost = 3us,
          .timer_lateness = 60us};
}

SystemModel windows_model(bool counts_cycles, bool tells_state) {
  return {.name = std::string("Windows") + (counts_cycles ? "" : " without cycles") +
                  (tells_state ? "" : " without states"),
          .system = System::Windows,
          .cpu_clock = SystemModel::CpuClock::ChargedAtSteps,
          .clock_step = 15625us,
          .counts_cycles = counts_cycles,
          .tells_state = tells_state,
          .stop_length = 20us,
          .cpu_per_stop = 6us,
          .reading_cost = 1us,
          .timer_lateness = 500us};
}

SystemModel wine_model() {
  return {.name = "Wine",
          .system = System::Windows,
          .cpu_clock = SystemModel::CpuClock::RoundedDown,
          .clock_step = 10ms,
          .stop_length = 500us,
          .cpu_per_stop = 50us,
          .reading_cost = 50us,
          .timer_lateness = 1ms};
}

SimulatedMachine::SimulatedMachine(SystemModel model, std::vector<ProcessScript> processes)
    : model_(std::move(model)), scripts_(std::move(processes)), scheduler_(model_, start_) {
  for (ProcessScript& process : scripts_) {
    add_places(process);
    std::uint32_t tid = number(process.pid);
    for (const ThreadScript& thread : process.threads)
      scheduler_.add(process.pid, Tid{tid++}, thread, start_ + std::max(process.start, thread.start));
  }
}

void SimulatedMachine::add_places(ProcessScript& process) {
  const auto next_base = [&] { return first_unscripted_base + process.modules.size() * module_size; };
  process.modules.insert(process.modules.begin(), {process.name, next_base()});
  for (const ThreadScript& thread : process.threads) {
    for (const Step& step : thread.steps) {
      const auto [module, function] = split_place(step.place);
      if (std::ranges::find(process.modules, module, &ModuleScript::name) == process.modules.end())
        process.modules.push_back({module, next_base()});
      if (std::ranges::find(functions_, function) == functions_.end()) functions_.push_back(function);
    }
  }
}

std::unique_ptr<Unwinder> SimulatedMachine::make_unwinder() { return std::make_unique<LeafUnwinder>(); }

TimeByPlace SimulatedMachine::time_by_place(const Profile& profile, MetricId metric) const {
  TimeByPlace times;
  for (const Sample& sample : profile.samples) {
    if (sample.metric != metric) continue;
    const Frame& frame = profile.frames[profile.stacks[sample.stack].frame];
    const Module& module = profile.modules[frame.module];
    const std::string function = module.can_have_names() ? '!' + functions_.at(frame.address / function_size) : "";
    times[module.path + function] += to_seconds(sample.duration());
  }
  return times;
}

const ProcessScript* SimulatedMachine::script_of(Pid pid) const {
  const auto found = std::ranges::find(scripts_, pid, &ProcessScript::pid);
  return found == scripts_.end() ? nullptr : &*found;
}

bool SimulatedMachine::has_ended(Pid pid) {
  return std::ranges::all_of(scheduler_.threads(), [&](const SimulatedThread& thread) {
    return thread.pid != pid || thread.life == SimulatedThread::Life::Ended;
  });
}

std::vector<Pid> SimulatedMachine::live_children_of(Pid pid) {
  std::vector<Pid> children;
  for (const ProcessScript& process : scripts_) {
    if (process.parent == pid && has_started(process) && !has_ended(process.pid)) children.push_back(process.pid);
  }
  return children;
}

std::vector<ModuleScript> SimulatedMachine::loaded_modules(const ProcessScript& process) const {
  std::vector<ModuleScript> loaded;
  std::ranges::copy_if(process.modules, std::back_inserter(loaded),
                       [&](const ModuleScript& module) { return uptime() >= module.load && uptime() < module.unload; });
  std::ranges::stable_sort(loaded, {}, &ModuleScript::load);
  return loaded;
}

std::uint64_t SimulatedMachine::address_of(Pid pid, const std::string& place) const {
  const auto [module, function] = split_place(place);
  const std::uint64_t base = std::ranges::find(script_of(pid)->modules, module, &ModuleScript::name)->base;
  return base + (std::ranges::find(functions_, function) - functions_.begin()) * function_size;
}

void SimulatedMachine::run_until(TimePoint time, const std::function<bool()>& is_done) {
  scheduler_.run_until(time, is_done);
  time_.sleep_until(scheduler_.now());
}

}  // namespace prof::test
