#include "platform/linux/processes/child_command.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/exit_status.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/processes/executable.h"
#include "platform/linux/processes/given_state.h"
#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void run_in_child(const Executable& executable, const char* const* argv, Pipe& go, const Pipe& failure) {
  go.write_end = {};
  char byte = 0;
  if (read(go.read_end.get(), &byte, 1) != 1) _exit(static_cast<int>(ExitStatus::RecorderFailure));
  restore_given_state();
  executable.exec(argv);
  const char reason = static_cast<char>(errno);
  write_all(failure.write_end.get(), {&reason, 1});
  _exit(static_cast<int>(ExitStatus::CommandCannotRun));
}

// The roots and their descendants. Each has its start time, so that a reused ID is never signalled.
std::map<Pid, std::uint64_t> family_of(const std::vector<Pid>& roots) {
  std::multimap<Pid, std::pair<Pid, std::uint64_t>> children;
  std::map<Pid, std::uint64_t> family;
  for (const Pid pid : list_pids()) {
    const std::optional<TaskStatus> status = read_status(pid);
    if (!status) continue;
    children.insert({status->parent, {pid, status->start_ticks}});
    if (std::ranges::count(roots, pid) > 0) family[pid] = status->start_ticks;
  }
  for (std::vector<Pid> pending = roots; !pending.empty();) {
    auto [child, end] = children.equal_range(pending.back());
    pending.pop_back();
    for (; child != end; ++child) {
      if (family.insert(child->second).second) pending.push_back(child->second.first);
    }
  }
  return family;
}

}  // namespace

ChildCommand::ChildCommand(const std::vector<std::string>& command, const std::function<void(Pid)>& before_exec,
                           bool will_terminate) {
  std::vector<const char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), &std::string::c_str);
  const Executable executable(command.front());
  if (will_terminate) orphans_ = std::make_unique<Orphans>();
  Pipe go = make_pipe();
  Pipe failure = make_pipe();

  make_way_for_command();
  const pid_t child = fork();
  if (child < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)), "check `ulimit -u`");
  if (child == 0) run_in_child(executable, argv.data(), go, failure);
  pid_ = static_cast<Pid>(child);
  failure.write_end = {};
  try {
    before_exec(pid_);
    write_all(go.write_end.get(), "!");
    const std::string reason = read_all(failure.read_end.get()).value_or("");
    if (!reason.empty()) throw executable.error(static_cast<unsigned char>(reason.front()));
  } catch (...) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    throw;
  }
}

bool ChildCommand::has_exited() const {
  if (orphans_) orphans_->reap(pid_);
  siginfo_t info{};
  if (status_ || waitid(P_PID, number(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) return true;
  return info.si_pid != 0 && info.si_code != CLD_TRAPPED;
}

std::optional<int> ChildCommand::wait(std::chrono::milliseconds patience) {
  for (const Clock::time_point end = Clock::now() + patience; !status_; std::this_thread::sleep_for(5ms)) {
    int status = 0;
    if (has_exited() && waitpid(static_cast<pid_t>(pid_), &status, WNOHANG) != 0) {
      return status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    if (Clock::now() >= end) break;
  }
  return status_;
}

void ChildCommand::terminate() {
  if (status_) return;
  std::map<Pid, std::uint64_t> family;
  // A member can start another until it has gone itself, so they are sought anew each time.
  const auto signal_survivors = [&](int signal) {
    std::vector<Pid> roots = orphans_ ? orphans_->list(pid_) : std::vector<Pid>();
    roots.push_back(pid_);
    family.merge(family_of(roots));
    std::erase_if(family, [&](const auto& member) {
      const std::optional<TaskStatus> status = read_status(member.first);
      const bool is_gone = !status || status->has_process_ended();
      return is_gone || status->start_ticks != member.second || kill(static_cast<pid_t>(member.first), signal) != 0;
    });
    return !family.empty();
  };
  const auto repeat_while_any = [&](int signal) {
    for (const Clock::time_point end = Clock::now() + 2s; signal_survivors(signal) && Clock::now() < end;)
      std::this_thread::sleep_for(10ms);
  };
  signal_survivors(SIGTERM);
  repeat_while_any(0);
  repeat_while_any(SIGKILL);
}

}  // namespace prof::platform
