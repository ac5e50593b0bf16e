#include "platform/run_self.h"

#include <fmt/core.h>

#include "core/error.h"
#include "platform/windows/spawn.h"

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

// False when the caller gave up first.
bool collect(const Handle& pipe, const Handle& child, std::string& output,
             const std::function<bool(std::string&)>& abandon) {
  for (DWORD size = 0; PeekNamedPipe(pipe.get(), nullptr, 0, nullptr, &size, nullptr);) {
    if (abandon(output)) return false;
    if (size == 0) {
      WaitForSingleObject(child.get(), 5);
      continue;
    }
    std::string block(size, '\0');
    if (ReadFile(pipe.get(), block.data(), size, &size, nullptr)) output.append(block, 0, size);
  }
  return true;
}

}  // namespace

ChildResult run_self(const std::vector<std::string>& arguments, std::string_view input,
                     const std::function<bool(std::string&)>& abandon) {
  Pipe to_child = make_pipe();
  Pipe from_child = make_pipe();
  const Handle job = make_job();
  const Spawned child = spawn_self(arguments, {}, {to_child.read_end.get(), from_child.write_end.get()}, 0);
  if (!child.process) throw_start_error();
  AssignProcessToJobObject(job.get(), child.process.get());
  to_child.read_end = {};
  from_child.write_end = {};
  write_all(to_child.write_end.get(), input);
  to_child.write_end = {};

  ChildResult result;
  result.abandoned = !collect(from_child.read_end, child.process, result.output, abandon);
  if (result.abandoned) TerminateProcess(child.process.get(), 1);
  WaitForSingleObject(child.process.get(), INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(child.process.get(), &status);
  if (status != 0)
    result.failure =
        status > 0xffff ? fmt::format("crashed with code {:#x}", status) : fmt::format("exited with status {}", status);
  return result;
}

}  // namespace prof::platform
