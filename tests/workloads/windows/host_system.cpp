#include "tests/workloads/host_system.h"

#include <windows.h>

#include <shellapi.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <stdexcept>

namespace host {
namespace {

std::wstring wide(const std::string& utf8) {
  return std::filesystem::path(std::u8string(utf8.begin(), utf8.end())).wstring();
}

template <class Read>
double seconds_of(const Read& read, HANDLE subject) {
  std::array<FILETIME, 4> times{};
  read(subject, &times[0], &times[1], &times[2], &times[3]);
  return (static_cast<double>(times[2].dwLowDateTime) + times[3].dwLowDateTime) / 1e7;
}

}  // namespace

void* load(const std::string& path) {
  void* library = LoadLibraryW(wide(path).c_str());
  if (!library) throw std::runtime_error("cannot load " + path);
  return library;
}

void unload(void* library) { FreeLibrary(static_cast<HMODULE>(library)); }

Round find(void* library, const std::string& name) {
  return reinterpret_cast<Round>(
      reinterpret_cast<void (*)()>(GetProcAddress(static_cast<HMODULE>(library), name.c_str())));
}

double thread_seconds() { return seconds_of(GetThreadTimes, GetCurrentThread()); }
double process_seconds() { return seconds_of(GetProcessTimes, GetCurrentProcess()); }
unsigned process_id() { return GetCurrentProcessId(); }

void name_thread(const std::string& name) {
  using Describe = HRESULT(WINAPI*)(HANDLE, const wchar_t*);
  reinterpret_cast<Describe>(reinterpret_cast<void (*)()>(GetProcAddress(
      GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription")))(GetCurrentThread(), wide(name).c_str());
}

Round make_code_that_calls(Round round) {
  // push rbp; mov rbp, rsp; sub rsp, 32; mov rax, round; call rax; leave; ret. 32-bit code pushes [ebp + 8] instead.
  const char* prolog = sizeof round == 4 ? "\x55\x89\xe5\xff\x75\x08\xb8" : "\x55\x48\x89\xe5\x48\x83\xec\x20\x48\xb8";
  const std::string code =
      prolog + std::string(reinterpret_cast<const char*>(&round), sizeof round) + "\xff\xd0\xc9\xc3";
  void* memory = VirtualAlloc(nullptr, code.size(), MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
  return reinterpret_cast<Round>(std::memcpy(memory, code.data(), code.size()));
}

void run_host(const std::string& path, const std::vector<std::string>& arguments) {
  std::wstring program(32768, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), static_cast<DWORD>(program.size())));
  if (!path.empty()) program = wide(path);
  std::wstring line = L"host";
  for (const std::string& argument : arguments) line += L" \"" + wide(argument) + L'"';
  STARTUPINFOW startup{};
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &child))
    throw std::runtime_error("cannot start a child");
  WaitForSingleObject(child.hProcess, INFINITE);
}

std::vector<std::string> arguments(int argc, char** /*argv*/) {
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &argc);
  std::vector<std::string> all;
  for (int index = 1; index < argc; ++index) {
    const std::u8string utf8 = std::filesystem::path(words[index]).u8string();
    all.emplace_back(utf8.begin(), utf8.end());
  }
  return all;
}

}  // namespace host
