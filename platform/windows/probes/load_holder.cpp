#include "platform/windows/probes/load_holder.h"

#include "core/base/error.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {
namespace {

std::string path_of(const Handle& file) {
  std::wstring path(32768, L'\0');
  path.resize(GetFinalPathNameByHandleW(file.get(), path.data(), static_cast<DWORD>(path.size()), 0));
  if (path.starts_with(LR"(\\?\UNC\)")) return '\\' + narrow(path.substr(7));
  return narrow(path.substr(path.starts_with(LR"(\\?\)") ? 4 : 0));
}

}  // namespace

LoadHolder::LoadHolder(Pid pid, OnLoad on_load) : pid_(pid), on_load_(std::move(on_load)) {
  DebugSetProcessKillOnExit(FALSE);
  // Win32 has no way to hand a debugged process to another thread, but each thread only holds a handle.
  const HANDLE debugger = find_function<HANDLE NTAPI()>(L"ntdll.dll", "DbgUiGetThreadDebugObject")();
  const auto set_debugger = find_function<void NTAPI(HANDLE)>(L"ntdll.dll", "DbgUiSetThreadDebugObject");
  set_debugger(nullptr);
  thread_ = std::thread([this, debugger, set_debugger] {
    set_debugger(debugger);
    serve();
  });
}

LoadHolder::~LoadHolder() {
  is_ending_ = true;
  thread_.join();
}

void LoadHolder::serve() {
  DEBUG_EVENT event{};
  while (event.dwDebugEventCode != EXIT_PROCESS_DEBUG_EVENT && !is_ending_) {
    if (WaitForDebugEvent(&event, 20)) ContinueDebugEvent(event.dwProcessId, event.dwThreadId, handle(event));
  }
  DebugActiveProcessStop(number(pid_));
}

DWORD LoadHolder::handle(const DEBUG_EVENT& event) {
  const auto on_image = [&](const Handle& file, const void* base) {
    on_load_(path_of(file), reinterpret_cast<std::uint64_t>(base));
  };
  if (event.dwDebugEventCode == CREATE_PROCESS_DEBUG_EVENT)
    on_image(Handle(event.u.CreateProcessInfo.hFile), event.u.CreateProcessInfo.lpBaseOfImage);
  if (event.dwDebugEventCode == LOAD_DLL_DEBUG_EVENT)
    on_image(Handle(event.u.LoadDll.hFile), event.u.LoadDll.lpBaseOfDll);
  if (event.dwDebugEventCode != EXCEPTION_DEBUG_EVENT) return DBG_CONTINUE;
  // The loader greets a debugger with one breakpoint. Every other exception is the program's own.
  const bool is_greeting =
      event.u.Exception.ExceptionRecord.ExceptionCode == EXCEPTION_BREAKPOINT && !std::exchange(was_greeted_, true);
  if (!is_greeting) return DBG_EXCEPTION_NOT_HANDLED;
  // The program then behaves as it does alone, and its exceptions are not sent here. Under Wine 8, those of several
  // threads would crash it.
  try {
    RemoteProcess(pid_, PROCESS_VM_OPERATION | PROCESS_VM_WRITE).clear_debugged_flag();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has been killed
  }
  return DBG_CONTINUE;
}

}  // namespace prof::platform
