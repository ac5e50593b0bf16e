#include "platform/run_self.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/error.h"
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

  const pid_t child = fork();
  if (child < 0) throw_start_error();
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);
  const rlimit memory{child_memory_limit, child_memory_limit};
  setrlimit(RLIMIT_DATA, &memory);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  execv("/proc/self/exe", const_cast<char**>(argv.data()));
  _exit(127);
}

// False when the caller gave up first.
bool collect(int fd, std::string& output, const std::function<bool(std::string&)>& abandon) {
  std::array<char, 65536> block;
  while (!abandon(output)) {
    pollfd readable{fd, POLLIN};
    if (poll(&readable, 1, 100) <= 0) continue;
    const ssize_t size = read(fd, block.data(), block.size());
    if (size <= 0) return true;
    output.append(block.data(), size);
  }
  return false;
}

}  // namespace

ChildResult run_self(const std::vector<std::string>& arguments, std::string_view input,
                     const std::function<bool(std::string&)>& abandon) {
  const Descriptor input_file(memfd_create("prof-request", MFD_CLOEXEC));
  if (!input_file || !write_all(input_file.get(), input) || lseek(input_file.get(), 0, SEEK_SET) != 0) {
    throw_start_error();
  }
  Pipe output = make_pipe();
  const pid_t child = spawn(arguments, input_file.get(), output.write_end.get());
  output.write_end = {};

  ChildResult result;
  result.abandoned = !collect(output.read_end.get(), result.output, abandon);
  if (result.abandoned) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    result.failure = fmt::format("crashed with signal {}", WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    result.failure = fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  return result;
}

}  // namespace prof::platform
