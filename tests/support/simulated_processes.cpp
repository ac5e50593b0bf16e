// Listing and launching the processes of a SimulatedMachine.

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "tests/support/simulated_machine.h"

namespace prof::test {
namespace {

constexpr int terminated_status = 128 + 15;

class Directory final : public ProcessDirectory {
 public:
  explicit Directory(SimulatedMachine& machine) : machine_(machine) {}

  std::vector<ProcessEntry> changed() override {
    std::vector<ProcessEntry> entries;
    for (const ProcessScript& process : machine_.scripts()) {
      if (!machine_.has_started(process) || machine_.has_ended(process.pid)) continue;
      ProcessEntry entry{.pid = process.pid, .birth = 1, .name = process.name, .is_denied = process.is_denied};
      for (const ModuleScript& module : machine_.loaded_modules(process)) {
        if (!process.is_denied) entry.modules.push_back(module.name);
      }
      const auto [told, is_new] = told_.try_emplace(process.pid);
      if (std::exchange(told->second, entry.modules) != entry.modules || is_new) entries.push_back(entry);
    }
    return entries;
  }

  std::chrono::milliseconds interval() const override { return std::chrono::milliseconds(90); }
  std::string how_to_inspect_all() const override { return "ask an administrator"; }

 private:
  SimulatedMachine& machine_;
  std::map<Pid, std::vector<std::string>> told_;
};

class Command final : public LaunchedCommand {
 public:
  Command(SimulatedMachine& machine, const ProcessScript& script)
      : machine_(machine), pid_(script.pid), status_(script.exit_status) {}

  Pid pid() const override { return pid_; }
  bool has_exited() const override { return machine_.has_ended(pid_); }

  std::optional<int> wait(std::chrono::milliseconds patience) override {
    machine_.run_until(machine_.now() + patience, [&] { return has_exited(); });
    return has_exited() ? std::optional(status_) : std::nullopt;
  }

  void terminate() override {
    if (!has_exited()) status_ = terminated_status;
    for (SimulatedThread& thread : machine_.scheduler().threads()) {
      if (thread.pid == pid_) machine_.scheduler().end(thread);
    }
  }

  // A Windows job tells of each once.
  std::vector<Pid> new_descendants() override {
    if (machine_.model().system != System::Windows) return {};
    std::vector<Pid> children = machine_.live_children_of(pid_);
    std::erase_if(children, [&](Pid child) { return !announces(child) || !told_.insert(child).second; });
    return children;
  }
  bool announces(Pid descendant) const override { return !machine_.script_of(descendant)->leaves_job; }

 private:
  SimulatedMachine& machine_;
  Pid pid_;
  int status_;
  std::set<Pid> told_;
};

class ScriptLauncher final : public Launcher {
 public:
  explicit ScriptLauncher(SimulatedMachine& machine) : machine_(machine) {}

  std::unique_ptr<LaunchedCommand> launch(const std::vector<std::string>& command,
                                          const std::function<void(Pid)>& before_start) override {
    const auto script = std::ranges::find(machine_.scripts(), command.front(), &ProcessScript::name);
    if (script == machine_.scripts().end()) throw Error("no such program", "", ErrorKind::CommandNotFound);
    before_start(script->pid);
    return std::make_unique<Command>(machine_, *script);
  }

 private:
  SimulatedMachine& machine_;
};

}  // namespace

std::unique_ptr<ProcessDirectory> SimulatedMachine::make_directory() { return std::make_unique<Directory>(*this); }

std::vector<Descendant> SimulatedMachine::list_descendants(Pid pid) {
  std::vector<Descendant> found;
  for (const Pid child : live_children_of(pid)) {
    Descendant& added = found.emplace_back(child, script_of(child)->name);
    for (const SimulatedThread& thread : scheduler_.threads()) {
      if (thread.pid == child) added.cpu_time += thread.cpu.total();
    }
    std::ranges::copy(list_descendants(child), std::back_inserter(found));
  }
  return found;
}

std::unique_ptr<Launcher> SimulatedMachine::make_launcher() { return std::make_unique<ScriptLauncher>(*this); }

}  // namespace prof::test
