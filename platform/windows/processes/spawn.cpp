#include "platform/windows/processes/spawn.h"

#include <algorithm>

#include "core/base/text/command_line.h"
#include "platform/known_work.h"

namespace prof::platform {
namespace {

Spawned create(const std::vector<std::string>& command, DWORD flags, STARTUPINFOW& startup) {
  std::wstring line = widen(windows_command_line(command));
  PROCESS_INFORMATION made{};
  CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, flags, nullptr, nullptr, &startup, &made);
  return {Handle(made.hProcess), Handle(made.hThread), made.dwProcessId, made.dwThreadId};
}

void set_inheritable(const std::vector<HANDLE>& handles, bool is_inheritable) {
  const DWORD reason = GetLastError();
  for (const HANDLE handle : handles)
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, is_inheritable ? HANDLE_FLAG_INHERIT : 0);
  SetLastError(reason);
}

}  // namespace

Spawned spawn_command(const std::vector<std::string>& command, DWORD flags) {
  STARTUPINFOW startup{sizeof startup};
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  std::vector<std::string> words = command;
  std::ranges::replace(words.front(), '/', '\\');
  return create(words, flags, startup);
}

Spawned spawn_self(std::vector<std::string> arguments, std::vector<HANDLE> handles, std::array<HANDLE, 2> streams,
                   DWORD flags) {
  arguments.insert(arguments.begin(), own_program());
  std::ranges::copy_if(streams, std::back_inserter(handles), [](HANDLE stream) { return stream != nullptr; });

  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> room(size);
  STARTUPINFOEXW startup{{sizeof startup}, reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = streams[0];
  startup.StartupInfo.hStdOutput = streams[1];
  InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
  UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                            static_cast<void*>(handles.data()), handles.size() * sizeof(HANDLE), nullptr, nullptr);

  set_inheritable(handles, true);
  Spawned child = create(arguments, flags | EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS, startup.StartupInfo);
  set_inheritable(handles, false);
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  return child;
}

}  // namespace prof::platform
