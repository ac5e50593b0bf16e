#include "platform/windows/processes/child_command.h"

#include <fmt/core.h>

#include "core/base/error.h"

namespace prof::platform {
namespace {

constexpr DWORD elevation_required = 740;     // MinGW has no name for it
constexpr UINT terminated_status = 128 + 15;  // as after SIGTERM on Linux

Error start_error(const std::string& program, DWORD reason) {
  const std::string cause = fmt::format("cannot run '{}': {}", program, error_text(reason));
  if (reason == ERROR_FILE_NOT_FOUND || reason == ERROR_PATH_NOT_FOUND) {
    return Error(cause, "check its spelling, or give its full path", ErrorKind::CommandNotFound);
  }
  return Error(cause,
               reason == elevation_required ? "run prof from an elevated prompt"
                                            : "check that it is a Windows program for x86 or x86-64 that you may run",
               ErrorKind::CommandCannotRun);
}

void set_job_limits(const Handle& job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

}  // namespace

ChildCommand::ChildCommand(const std::vector<std::string>& command, const std::function<void(Pid)>& before_start)
    : job_(CreateJobObjectW(nullptr, nullptr)), port_(CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1)) {
  // If prof dies before the command has begun, it must not be left suspended for ever.
  set_job_limits(job_, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT association{nullptr, port_.get()};
  SetInformationJobObject(job_.get(), JobObjectAssociateCompletionPortInformation, &association, sizeof association);
  child_ = spawn_command(command, CREATE_SUSPENDED);
  if (!child_.process) throw start_error(command.front(), GetLastError());
  // Only a lowered priority is inherited.
  SetPriorityClass(child_.process.get(), GetPriorityClass(GetCurrentProcess()));
  if (!AssignProcessToJobObject(job_.get(), child_.process.get())) job_error_ = GetLastError();
  try {
    before_start(pid());
  } catch (...) {
    TerminateProcess(child_.process.get(), terminated_status);
    throw;
  }
  set_job_limits(job_, JOB_OBJECT_LIMIT_BREAKAWAY_OK);
  ResumeThread(child_.thread.get());
}

std::optional<int> ChildCommand::wait(std::chrono::milliseconds patience) {
  DWORD status = 0;
  if (WaitForSingleObject(child_.process.get(), static_cast<DWORD>(patience.count())) != WAIT_OBJECT_0)
    return std::nullopt;
  GetExitCodeProcess(child_.process.get(), &status);
  return static_cast<int>(status);
}

void ChildCommand::terminate() {
  TerminateJobObject(job_.get(), terminated_status);
  TerminateProcess(child_.process.get(), terminated_status);
}

std::vector<Pid> ChildCommand::new_descendants() {
  std::vector<Pid> pids;
  DWORD message = 0;
  ULONG_PTR key = 0;
  for (OVERLAPPED* value = nullptr; GetQueuedCompletionStatus(port_.get(), &message, &key, &value, 0);) {
    const auto pid = static_cast<DWORD>(reinterpret_cast<std::uintptr_t>(value));
    if (message == JOB_OBJECT_MSG_NEW_PROCESS && pid != child_.pid) pids.push_back(Pid{pid});
  }
  return pids;
}

bool ChildCommand::announces(Pid descendant) const {
  const Handle process(OpenProcess(PROCESS_QUERY_INFORMATION | SYNCHRONIZE, FALSE, number(descendant)));
  BOOL is_in_job = TRUE;
  return !process || process.is_signalled() || !IsProcessInJob(process.get(), job_.get(), &is_in_job) || is_in_job;
}

}  // namespace prof::platform
