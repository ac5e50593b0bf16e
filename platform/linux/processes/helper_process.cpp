#include "platform/helper_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/base/error.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/newer_glibc.h"

namespace prof::platform {
namespace {

[[noreturn]] void throw_start_error() {
  throw Error(fmt::format("cannot start a second prof: {}", std::strerror(errno)),
              "check the limits on processes and open files: ulimit -u, ulimit -n");
}

pid_t spawn(const std::vector<std::string>& arguments, int input, int output) {
  std::vector<const char*> argv{"prof"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  argv.push_back(nullptr);

  // After fork(), the recorder would take a fault on each of its pages. The child only makes system calls, and prof has
  // no signal handlers that could run in it. posix_spawn() could not set its limits.
  // NOLINTBEGIN(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  const pid_t child = vfork();
  if (child < 0) throw_start_error();
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);
#ifndef PROF_SANITIZED  // ASan and TSan reserve terabytes
  const rlimit memory{helper_memory_limit, helper_memory_limit};
  setrlimit(RLIMIT_DATA, &memory);
#endif
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  execv("/proc/self/exe", const_cast<char**>(argv.data()));
  _exit(127);
  // NOLINTEND(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
}

class LinuxHelper final : public HelperProcess {
 public:
  LinuxHelper(pid_t child, Descriptor input, Descriptor output)
      : child_(child), input_(std::move(input)), output_(std::move(output)) {}

  ~LinuxHelper() override {
    if (child_ == 0) return;
    ::kill(child_, SIGKILL);
    // Its end of the pipe closes as it dies. On a busy machine a thread at idle priority can take seconds to do that,
    // and it is then left for init to reap after prof ends.
    constexpr int longest_wait_ms = 50;
    if (pollfd end{output_.get()}; poll(&end, 1, longest_wait_ms) > 0) waitpid(child_, nullptr, 0);
  }

  void send(std::string_view bytes) override { write_all(input_.get(), bytes); }

  bool receive(std::string& output) override {
    constexpr int longest_wait_ms = 20;           // the caller looks for an interrupt between calls
    constexpr std::size_t pipe_capacity = 65536;  // Linux's default
    pollfd readable{output_.get(), POLLIN};
    if (poll(&readable, 1, longest_wait_ms) <= 0) return true;
    std::array<char, pipe_capacity> block;
    const ssize_t size = read(readable.fd, block.data(), block.size());
    if (size > 0) output.append(block.data(), size);
    return size > 0;
  }

  void kill() override {
    if (child_ != 0) ::kill(child_, SIGKILL);
  }

  std::string ending() override {
    int status = 0;
    waitpid(std::exchange(child_, 0), &status, 0);
    was_killed_ = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (was_killed_) return "was killed";
    return WIFSIGNALED(status) ? fmt::format("crashed with signal {}", WTERMSIG(status))
                               : fmt::format("exited with status {}", WEXITSTATUS(status));
  }

  bool was_killed() const override { return was_killed_; }

 private:
  bool was_killed_ = false;
  pid_t child_;  // 0 once it has been waited for
  Descriptor input_;
  Descriptor output_;
};

}  // namespace

std::unique_ptr<HelperProcess> start_helper_process(const std::vector<std::string>& arguments) {
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  const pid_t child = spawn(arguments, input.read_end.get(), output.write_end.get());
  return std::make_unique<LinuxHelper>(child, std::move(input.write_end), std::move(output.read_end));
}

void lower_thread_priority(LowPriority priority) {
  constexpr int nice_for_small_share = 15;  // a weight of 36, beside the usual 1,024
  const sched_param no_priority{};
  sched_setscheduler(0, priority == LowPriority::Idle ? SCHED_IDLE : SCHED_BATCH, &no_priority);
  setpriority(PRIO_PROCESS, own_tid(), nice_for_small_share);
}

}  // namespace prof::platform
