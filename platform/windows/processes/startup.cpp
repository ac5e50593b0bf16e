#include "platform/startup.h"

#include <windows.h>

#include <shellapi.h>

#include "platform/doctor.h"
#include "platform/windows/processes/guardian.h"

namespace prof::platform {

std::vector<std::string> start_up(int /*argc*/, char** /*argv*/) {
  // main's own arguments have lost the letters that the system's code page lacks.
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments;
  for (int index = 1; index < count; ++index) arguments.push_back(narrow(words[index]));
  LocalFree(static_cast<void*>(words));

  // A helper that crashes must end, not show a dialog. A launched command would inherit this, so others go without.
  if (!arguments.empty() && arguments.front().starts_with("internal-")) {
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
      return TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
    });
  }
  return arguments;
}

std::optional<int> run_helper(const std::vector<std::string>& arguments) {
  if (arguments == std::vector<std::string>{busy_helper}) return keep_busy();
  if (arguments.empty() || arguments.front() != Guardian::command_name) return std::nullopt;
  return Guardian::run(arguments);
}

}  // namespace prof::platform
