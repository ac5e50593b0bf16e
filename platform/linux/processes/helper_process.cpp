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
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)  // they reserve terabytes
  const rlimit memory{child_memory_limit, child_memory_limit};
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

}  // namespace

struct HelperProcess::State {
  Descriptor input;
  Descriptor output;
  pid_t child = 0;  // 0 once it has been waited for
};

HelperProcess::HelperProcess(const std::vector<std::string>& arguments) {
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  const pid_t child = spawn(arguments, input.read_end.get(), output.write_end.get());
  state_ = std::make_unique<State>(std::move(input.write_end), std::move(output.read_end), child);
}

HelperProcess::~HelperProcess() {
  if (state_->child == 0) return;
  kill(state_->child, SIGKILL);
  // On a busy machine, a thread of the lowest priority can take seconds to die.
  if (pollfd end{state_->output.get()}; poll(&end, 1, 50) > 0) waitpid(state_->child, nullptr, 0);
}

void HelperProcess::send(std::string_view bytes) { write_all(state_->input.get(), bytes); }

bool HelperProcess::receive(std::string& output) {
  pollfd readable{state_->output.get(), POLLIN};
  if (poll(&readable, 1, 20) <= 0) return true;
  std::array<char, 65536> block;
  const ssize_t size = read(readable.fd, block.data(), block.size());
  if (size > 0) output.append(block.data(), size);
  return size > 0;
}

std::string HelperProcess::ending() {
  int status = 0;
  waitpid(std::exchange(state_->child, 0), &status, 0);
  return WIFSIGNALED(status) ? fmt::format("crashed with signal {}", WTERMSIG(status))
                             : fmt::format("exited with status {}", WEXITSTATUS(status));
}

void lower_thread_priority() {
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_IDLE, &no_priority);
}

}  // namespace prof::platform
