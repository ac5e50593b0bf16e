#include "platform/helper_process.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "platform/windows/processes/spawn.h"
#include "platform/windows/sampling/timer.h"

namespace prof::platform {
namespace {

[[noreturn]] void throw_start_error() {
  throw Error("cannot start a second prof: " + error_text(GetLastError()), "check that prof.exe may still be run");
}

struct Pipe {
  Handle read_end;
  Handle write_end;
};

Pipe make_pipe() {
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  // The reader polls, so a buffer that holds most answers whole saves it many waits.
  constexpr DWORD buffer_size = 1 << 20;
  if (!CreatePipe(&read_end, &write_end, nullptr, buffer_size)) throw_start_error();
  return {Handle(read_end), Handle(write_end)};
}

Handle make_job() {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_PROCESS_MEMORY;
  limits.ProcessMemoryLimit = helper_memory_limit;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

class WindowsHelper final : public HelperProcess {
 public:
  WindowsHelper(Handle input, Handle output, Handle job, Handle child)
      : input_(std::move(input)), output_(std::move(output)), job_(std::move(job)), child_(std::move(child)) {}

  // Windows does not let a file be deleted while the helper has it open, so this waits until the helper has gone.
  ~WindowsHelper() override {
    TerminateProcess(child_.get(), 1);
    WaitForSingleObject(child_.get(), INFINITE);
  }

  void send(std::string_view bytes) override {
    write_all(input_.get(), bytes);
    last_sent_ = Clock::now();
  }

  bool receive(std::string& output) override {
    DWORD size = 0;
    if (!PeekNamedPipe(output_.get(), nullptr, 0, nullptr, &size, nullptr)) return false;
    if (size == 0) {
      // An anonymous pipe cannot be waited for with a timeout, so it is polled: often while a quick answer may come.
      using namespace std::chrono_literals;
      const TimePoint now = Clock::now();
      timer_.wait_until(now + std::clamp<Nanoseconds>((now - last_sent_) / 4, 500us, 5ms));
      return true;
    }
    std::string block(size, '\0');
    if (ReadFile(output_.get(), block.data(), size, &size, nullptr)) output.append(block, 0, size);
    return true;
  }

  void kill() override { TerminateProcess(child_.get(), 1); }

  std::string ending() override {
    WaitForSingleObject(child_.get(), INFINITE);
    DWORD status = 0;
    GetExitCodeProcess(child_.get(), &status);
    // A process that crashes ends with the exception's NTSTATUS, such as 0xc0000005.
    constexpr DWORD highest_ordinary_status = 0xffff;
    return status > highest_ordinary_status ? fmt::format("crashed with code {:#x}", status)
                                            : fmt::format("exited with status {}", status);
  }

 private:
  Handle input_;
  Handle output_;
  Handle job_;  // the system kills the helper when this closes, even if prof was itself killed
  Handle child_;
  Timer timer_;
  TimePoint last_sent_;
};

}  // namespace

std::unique_ptr<HelperProcess> start_helper_process(const std::vector<std::string>& arguments) {
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  Handle job = make_job();
  Spawned child = spawn_self(arguments, {}, {input.read_end.get(), output.write_end.get()}, 0);
  if (!child.process) throw_start_error();
  AssignProcessToJobObject(job.get(), child.process.get());
  return std::make_unique<WindowsHelper>(std::move(input.write_end), std::move(output.read_end), std::move(job),
                                         std::move(child.process));
}

void lower_thread_priority(LowPriority priority) {
  SetThreadPriority(GetCurrentThread(), priority == LowPriority::Idle ? THREAD_PRIORITY_IDLE : THREAD_PRIORITY_LOWEST);
}

}  // namespace prof::platform
