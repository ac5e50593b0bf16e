#include "platform/windows/probes/load_holder.h"

#include "core/base/error.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {
namespace {

constexpr std::size_t longest_path = 32768;  // NT's limit, in UTF-16 units
// WaitForDebugEvent cannot be interrupted, so this is how long ending the hold can take.
constexpr DWORD event_wait_ms = 20;

// As the loader's list has it, without the prefix that marks a long path.
std::string path_of(const Handle& file) {
  constexpr std::wstring_view network_prefix = LR"(\\?\UNC\)";
  constexpr std::wstring_view local_prefix = LR"(\\?\)";
  std::wstring path(longest_path, L'\0');
  path.resize(GetFinalPathNameByHandleW(file.get(), path.data(), static_cast<DWORD>(path.size()), 0));
  if (path.starts_with(network_prefix)) return R"(\\)" + narrow(path.substr(network_prefix.size()));
  return narrow(path.substr(path.starts_with(local_prefix) ? local_prefix.size() : 0));
}

}  // namespace

LoadHolder::LoadHolder(Pid pid, OnLoad on_load) : pid_(pid), on_load_(std::move(on_load)) {
  DebugSetProcessKillOnExit(FALSE);
  // Win32 has no way to hand a debugged process to another thread, but a thread's claim to it is only
  // a handle to a debug object in its TEB, which ntdll can get and set.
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
    if (WaitForDebugEvent(&event, event_wait_ms))
      ContinueDebugEvent(event.dwProcessId, event.dwThreadId, handle(event));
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
  // The loader raises one breakpoint when it finds a debugger. Every other exception is the program's own.
  const bool is_initial_breakpoint = event.u.Exception.ExceptionRecord.ExceptionCode == EXCEPTION_BREAKPOINT &&
                                     !std::exchange(has_seen_initial_breakpoint_, true);
  if (!is_initial_breakpoint) return DBG_EXCEPTION_NOT_HANDLED;
  // With BeingDebugged cleared, the program behaves as it does alone, and its exceptions are not sent here. Under Wine
  // 8, those of several threads would crash it.
  try {
    RemoteProcess(pid_, PROCESS_VM_OPERATION | PROCESS_VM_WRITE).clear_debugged_flag();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has been killed
  }
  return DBG_CONTINUE;
}

}  // namespace prof::platform
