#include "platform/windows/processes/guardian.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "core/base/error.h"
#include "core/base/exit_status.h"
#include "platform/windows/processes/security.h"
#include "platform/windows/processes/spawn.h"

namespace prof::platform {
namespace {

// The handles have the same numbers in the child that inherits them.
bool spawn_stage(const char* stage, const std::vector<HANDLE>& handles) {
  std::vector<std::string> arguments{Guardian::command_name, stage};
  for (const HANDLE handle : handles) arguments.push_back(std::to_string(reinterpret_cast<std::uintptr_t>(handle)));
  // A terminal may keep prof in a job that ends all its members at once, and may not let one leave.
  return spawn_self(arguments, handles, {}, CREATE_NEW_PROCESS_GROUP | CREATE_BREAKAWAY_FROM_JOB).process ||
         spawn_self(arguments, handles, {}, CREATE_NEW_PROCESS_GROUP).process;
}

}  // namespace

// In memory that both processes map.
struct Guardian::Ledger {
  std::atomic<std::uint32_t> count;
  std::array<DWORD, 65535> tids;
};

Guardian::Guardian()
    : section_(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, sizeof(Ledger), nullptr)) {
  ledger_ = static_cast<Ledger*>(MapViewOfFile(section_.get(), FILE_MAP_WRITE, 0, 0, 0));
  const Handle self(OpenProcess(SYNCHRONIZE, FALSE, GetCurrentProcessId()));
  const Handle ready(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (ledger_ && spawn_stage("detach", {section_.get(), self.get(), ready.get()}) &&
      WaitForSingleObject(ready.get(), 60'000) == WAIT_OBJECT_0)
    return;
  throw Error(
      "cannot start the guardian process, without which a thread could stay suspended: " + error_text(GetLastError()),
      "allow prof.exe to start copies of itself");
}

Guardian::~Guardian() { UnmapViewOfFile(ledger_); }

bool Guardian::push(DWORD tid) {
  if (ledger_->count == ledger_->tids.size()) return false;
  ledger_->tids[ledger_->count] = tid;
  ++ledger_->count;
  return true;
}

void Guardian::pop() { --ledger_->count; }

int Guardian::run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5) return static_cast<int>(ExitStatus::Usage);
  std::vector<HANDLE> handles(3);
  std::transform(arguments.begin() + 2, arguments.end(), handles.begin(),
                 [](const std::string& text) { return reinterpret_cast<HANDLE>(std::stoull(text)); });
  // This first copy ends at once, which takes the second out of prof's process tree.
  if (arguments[1] == "detach") return spawn_stage("watch", handles) ? 0 : 1;

  const auto* ledger = static_cast<const Ledger*>(MapViewOfFile(handles[0], FILE_MAP_READ, 0, 0, 0));
  if (!ledger) return 1;
  enable_debug_privilege();
  SetCurrentDirectoryW(L"\\");  // it must not keep the user's folder in use
  SetEvent(handles[2]);
  WaitForSingleObject(handles[1], INFINITE);
  // If prof died just before suspending or just after resuming, this does nothing to a thread that is running.
  for (std::uint32_t index = 0; index < ledger->count; ++index) {
    ResumeThread(Handle(OpenThread(THREAD_SUSPEND_RESUME, FALSE, ledger->tids[index])).get());
  }
  return 0;
}

}  // namespace prof::platform
