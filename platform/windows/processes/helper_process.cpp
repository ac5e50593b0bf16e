#include "platform/helper_process.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "platform/windows/processes/spawn.h"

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
  if (!CreatePipe(&read_end, &write_end, nullptr, 1 << 20)) throw_start_error();
  return {Handle(read_end), Handle(write_end)};
}

Handle make_job() {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_PROCESS_MEMORY;
  limits.ProcessMemoryLimit = child_memory_limit;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

}  // namespace

struct HelperProcess::State {
  Handle input;
  Handle output;
  Handle job;
  Handle child;
};

HelperProcess::HelperProcess(const std::vector<std::string>& arguments) {
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  Handle job = make_job();
  Spawned child = spawn_self(arguments, {}, {input.read_end.get(), output.write_end.get()}, 0);
  if (!child.process) throw_start_error();
  AssignProcessToJobObject(job.get(), child.process.get());
  state_ = std::make_unique<State>(std::move(input.write_end), std::move(output.read_end), std::move(job),
                                   std::move(child.process));
}

// The child's files can be deleted only once it has gone.
HelperProcess::~HelperProcess() {
  TerminateProcess(state_->child.get(), 1);
  WaitForSingleObject(state_->child.get(), INFINITE);
}

void HelperProcess::send(std::string_view bytes) { write_all(state_->input.get(), bytes); }

bool HelperProcess::receive(std::string& output) {
  DWORD size = 0;
  if (!PeekNamedPipe(state_->output.get(), nullptr, 0, nullptr, &size, nullptr)) return false;
  if (size == 0) {
    WaitForSingleObject(state_->child.get(), 5);
    return true;
  }
  std::string block(size, '\0');
  if (ReadFile(state_->output.get(), block.data(), size, &size, nullptr)) output.append(block, 0, size);
  return true;
}

std::string HelperProcess::ending() {
  WaitForSingleObject(state_->child.get(), INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(state_->child.get(), &status);
  return status > 0xffff ? fmt::format("crashed with code {:#x}", status)
                         : fmt::format("exited with status {}", status);
}

void lower_thread_priority() { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_IDLE); }

}  // namespace prof::platform
