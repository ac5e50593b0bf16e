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
  std::array<std::atomic<DWORD>, 65536> tids;  // 0 where there is none
};

Guardian::Guardian()
    : section_(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, sizeof(Ledger), nullptr)) {
  const auto failure = [](const std::string& reason) {
    return Error("cannot start the guardian process, without which a thread could stay suspended: " + reason,
                 "allow prof.exe to start copies of itself");
  };
  ledger_ = section_ ? static_cast<Ledger*>(MapViewOfFile(section_.get(), FILE_MAP_WRITE, 0, 0, 0)) : nullptr;
  if (!ledger_) throw failure(error_text(GetLastError()));
  const Handle self(OpenProcess(SYNCHRONIZE, FALSE, GetCurrentProcessId()));
  const Handle ready(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!spawn_stage("detach", {section_.get(), self.get(), ready.get()})) throw failure(error_text(GetLastError()));
  if (WaitForSingleObject(ready.get(), 60'000) != WAIT_OBJECT_0) throw failure("it did not answer in a minute");
}

Guardian::~Guardian() { UnmapViewOfFile(ledger_); }

std::optional<std::size_t> Guardian::enter(DWORD tid) {
  for (std::size_t entry = 0; entry < ledger_->tids.size(); ++entry) {
    if (DWORD none = 0; ledger_->tids[entry].compare_exchange_strong(none, tid)) return entry;
  }
  return std::nullopt;
}

void Guardian::strike(std::size_t entry) { ledger_->tids[entry] = 0; }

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
  for (const std::atomic<DWORD>& tid : ledger->tids) {
    if (tid != 0) ResumeThread(Handle(OpenThread(THREAD_SUSPEND_RESUME, FALSE, tid)).get());
  }
  return 0;
}

}  // namespace prof::platform
