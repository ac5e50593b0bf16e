#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/locations.h"
#include "tests/support/program.h"
#include "tests/support/skip.h"

namespace prof::test {

Program::Program(const Arguments& command, const std::string& folder) {
  if (command[0].find('/') == std::string::npos) need_tools({command[0]});
  std::vector<char*> argv;
  for (const std::string& argument : command) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int failure = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::runtime_error("cannot run " + command[0] + ": " + std::strerror(failure));
}

Program::~Program() {
  signal(SIGKILL);
  reap(0);
  check_for_bug_report();
}

void Program::check_for_bug_report() const noexcept {
  try {
    // Under a pseudo-terminal, errors come out on standard output.
    for (const std::string& text : {err(), out()}) {
      if (text.find(bug_report) != std::string::npos) FAIL_CHECK("prof met a bug of its own:\n" << text);
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): with --abort, Catch2 throws once it has recorded the failure
  }
}

bool Program::reap(int flags) {
  int status = 0;
  if (status_ < 0 && waitpid(pid_, &status, flags) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return status_ >= 0;
}

bool Program::is_running() { return !reap(WNOHANG); }

void Program::signal(int number) const {
  if (status_ < 0) kill(pid_, number);
}

void Program::wait_for_output(const std::string& text) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (true) {
    const bool can_come = is_running() && std::chrono::steady_clock::now() < deadline;
    const std::string written = out() + err();
    if (written.find(text) != std::string::npos) return;
    if (!can_come) throw std::runtime_error(("'" + text).append("' never came; the program wrote:\n").append(written));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Outcome Program::wait() {
  reap(0);
  return {status_, out(), err()};
}

Outcome run(const Arguments& command, const std::string& folder) { return Program(command, folder).wait(); }

std::string output_of(const Arguments& command, const std::string& folder) {
  Outcome outcome = run(command, folder);
  if (outcome.status != 0) {
    throw std::runtime_error(command[0] + " exited with " + std::to_string(outcome.status) + ":\n" + outcome.err);
  }
  return std::move(outcome.out);
}

Arguments prof_command(Arguments arguments) {
  const char* other = std::getenv("PROF_UNDER_TEST");
  arguments.insert(arguments.begin(), other ? other : build_path("prof"));
  return arguments;
}

}  // namespace prof::test
