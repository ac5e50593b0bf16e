#include "platform/windows/processes/spawn.h"

#include <algorithm>

#include "core/base/text/command_line.h"
#include "core/base/text/letters.h"
#include "platform/known_work.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

std::string variable(const wchar_t* name, const char* otherwise) {
  const wchar_t* value = _wgetenv(name);
  return value ? narrow(value) : otherwise;
}

// Empty if the shell would find none. CreateProcess then searches the system's folders, and says why it failed.
std::string find_program(const std::string& name) {
  const std::string here = NeedCurrentDirectoryForExePathW(widen(name).c_str()) ? ".;" : "";
  for (const std::string& path :
       windows_program_candidates(name, here + variable(L"PATH", ""), variable(L"PATHEXT", ".COM;.EXE;.BAT;.CMD"))) {
    const DWORD attributes = GetFileAttributesW(widen(path).c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return path;
  }
  return {};
}

// Windows drops the dots and blanks at the end of a file's name.
bool is_batch_file(const std::string& path) {
  const std::string name = lower_case(path.substr(0, path.find_last_not_of(". ") + 1));
  return name.ends_with(".bat") || name.ends_with(".cmd");
}

std::string command_interpreter() {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), MAX_PATH));
  return narrow(folder) + "\\cmd.exe";
}

// Without a program, the line's first word names it.
Spawned create(const std::string& program, const std::string& command_line, DWORD flags, STARTUPINFOW& startup) {
  std::wstring line = widen(command_line);
  PROCESS_INFORMATION made{};
  CreateProcessW(program.empty() ? nullptr : widen(program).c_str(), line.data(), nullptr, nullptr, TRUE, flags,
                 nullptr, nullptr, &startup, &made);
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
  // Windows does not pass a window's first state on by itself.
  STARTUPINFOW given{};
  GetStartupInfoW(&given);
  const GivenPrivileges privileges;
  STARTUPINFOW startup{sizeof startup};
  startup.dwFlags = STARTF_USESTDHANDLES | (given.dwFlags & STARTF_USESHOWWINDOW);
  startup.wShowWindow = given.wShowWindow;
  startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  std::vector<std::string> words = command;
  std::ranges::replace(words.front(), '/', '\\');
  const std::string program = find_program(words.front());
  if (!is_batch_file(program.empty() ? words.front() : program))
    return create(program, windows_command_line(words), flags, startup);
  // CreateProcess would hand it to cmd.exe too, but with a C program's quoting, in which "a&b" runs b.
  if (program.empty()) {
    SetLastError(ERROR_FILE_NOT_FOUND);
    return {};
  }
  words.front() = program;
  return create(command_interpreter(), "cmd.exe " + batch_command_line(words), flags, startup);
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
  Spawned child = create({}, windows_command_line(arguments), flags | EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS,
                         startup.StartupInfo);
  set_inheritable(handles, false);
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  return child;
}

}  // namespace prof::platform
