#include "platform/known_work.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "platform/windows/sampling/abilities.h"

namespace prof::platform {
namespace {

// For a thread or a process. With cycles, it is exact.
template <class GetTimes>
Nanoseconds cpu_time_of(HANDLE handle, std::optional<Nanoseconds> cycle_time, GetTimes get_times) {
  std::array<FILETIME, 4> times{};
  get_times(handle, &times[0], &times[1], &times[2], &times[3]);
  return cycle_time.value_or(duration_of(times[2]) + duration_of(times[3]));
}

const Abilities& abilities() {
  static const Abilities found;
  return found;
}

}  // namespace

std::string own_program() {
  std::wstring program(longest_path, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), static_cast<DWORD>(program.size())));
  return narrow(program);
}

bool is_own_program_privileged() { return false; }
Pid own_pid() { return Pid{GetCurrentProcessId()}; }

std::string system_version() {
  // GetVersionEx gives the version that the program's manifest asks for.
  OSVERSIONINFOW version{sizeof version};
  find_function<LONG NTAPI(OSVERSIONINFOW*)>(L"ntdll.dll", "RtlGetVersion")(&version);
  const auto wine_version = find_function<const char*()>(L"ntdll.dll", "wine_get_version");
  return fmt::format("Windows {}.{}.{}{}", version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber,
                     wine_version ? fmt::format(", as Wine {}", wine_version()) : "");
}

std::string sampling_mechanisms() {
  const WindowsAbilities& can = abilities().found();
  const bool has_state_changes = find_function<void()>(L"ntdll.dll", "NtCreateThreadStateChange") != nullptr;
  return fmt::format("{}, {}, and {}",
                     can.cycle_time_per_stop
                         ? fmt::format("cycle counts (a stop costs {} ns)", can.cycle_time_per_stop->count())
                         : "the coarse CPU clock",
                     can.tells_state ? "thread states" : "no thread states",
                     has_state_changes ? "suspensions that the kernel undoes" : "a guardian process");
}

void allow_siblings_to_attach() {}

Nanoseconds own_cpu_time() {
  return cpu_time_of(GetCurrentProcess(), abilities().cycle_time_of_process(GetCurrentProcess()), GetProcessTimes);
}

// Windows does not count a thread's waits for a CPU, so they are included.
Nanoseconds own_blocked_time() {
  return Clock::now().time_since_epoch() -
         cpu_time_of(GetCurrentThread(), abilities().cycle_time_of_thread(GetCurrentThread()), GetThreadTimes);
}

void sleep_briefly() { Sleep(1); }

// It reads from the cache, as the program has just been loaded.
void work_in_kernel() {
  static const Handle file(CreateFileW(widen(own_program()).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                       nullptr, OPEN_EXISTING, 0, nullptr));
  static std::vector<char> bytes(8 << 20);
  OVERLAPPED from_start{};
  DWORD size = 0;
  ReadFile(file.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &size, &from_start);
}

struct BytePipe::Ends {
  Handle read_end;
  Handle write_end;
};

BytePipe::BytePipe() {
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  CreatePipe(&read_end, &write_end, nullptr, 0);
  ends_ = std::make_unique<Ends>(Handle(read_end), Handle(write_end));
}

BytePipe::~BytePipe() = default;

void BytePipe::write_byte() { write_all(ends_->write_end.get(), "x"); }

void BytePipe::read_byte() {
  char byte = 0;
  DWORD size = 0;
  ReadFile(ends_->read_end.get(), &byte, 1, &size, nullptr);
}

}  // namespace prof::platform
