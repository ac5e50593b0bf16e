// What a process gets from the one that starts it, beyond its handles and environment.
//
//   start_state set COMMAND...    runs the command above normal priority, with a minimised window
//   start_state show              prints those, and whether SeDebugPrivilege is enabled

#include <windows.h>

#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  STARTUPINFOA startup{};
  GetStartupInfoA(&startup);
  if (argc > 2) {
    std::string line;
    for (int index = 2; index < argc; ++index) line += '"' + std::string(argv[index]) + "\" ";
    startup.dwFlags |= STARTF_USESHOWWINDOW;
    startup.wShowWindow = SW_SHOWMINNOACTIVE;
    PROCESS_INFORMATION child{};
    if (!CreateProcessA(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr, nullptr, &startup,
                        &child))
      return 1;
    SetPriorityClass(child.hProcess, ABOVE_NORMAL_PRIORITY_CLASS);
    ResumeThread(child.hThread);
    return static_cast<int>(WaitForSingleObject(child.hProcess, INFINITE));
  }
  HANDLE token = nullptr;
  PRIVILEGE_SET debug{1, PRIVILEGE_SET_ALL_NECESSARY, {}};
  BOOL is_enabled = FALSE;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) ||
      !LookupPrivilegeValueA(nullptr, "SeDebugPrivilege", &debug.Privilege[0].Luid) ||
      !PrivilegeCheck(token, &debug, &is_enabled))
    return 1;
  std::printf("debug privilege: %d\npriority: %lx\nwindow: %d\n", is_enabled, GetPriorityClass(GetCurrentProcess()),
              startup.wShowWindow);
}
