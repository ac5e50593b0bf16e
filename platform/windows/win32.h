#pragma once

#include <windows.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

// Between Win32's handles, strings and errors, and ours.
namespace prof::platform {

// Owns a handle. Both of Win32's values for failure are empty.
class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle();

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  // Of a process or thread: whether it has ended.
  bool is_signalled() const { return WaitForSingleObject(handle_, 0) == WAIT_OBJECT_0; }

 private:
  HANDLE handle_ = nullptr;
};

std::wstring widen(std::string_view utf8);
std::string narrow(std::wstring_view wide);

// The system's words for an error, and its number.
std::string error_text(DWORD code);

inline std::uint64_t ticks_of(FILETIME time) { return std::uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime; }

// GetProcessTimes and GetThreadTimes count in units of 100 ns.
inline std::chrono::nanoseconds duration_of(FILETIME time) { return std::chrono::nanoseconds(100 * ticks_of(time)); }

inline constexpr std::size_t longest_path = 32768;  // in UTF-16 units, with the \\?\ prefix

// A function that not every Windows has, or that has no header. Null if the DLL, which is the system's, lacks it.
template <class Function>
Function* find_function(const wchar_t* dll, const char* name) {
  const HMODULE library = LoadLibraryExW(dll, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  return library ? reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(GetProcAddress(library, name))) : nullptr;
}

// The same as a number, which is 0 if the DLL lacks it.
inline std::uint64_t function_address(const wchar_t* dll, const char* name) {
  return reinterpret_cast<std::uint64_t>(find_function<void()>(dll, name));
}

inline bool is_wine() { return find_function<void()>(L"ntdll.dll", "wine_get_version") != nullptr; }

// These go on through short transfers. On failure, GetLastError() says why.
bool write_all(HANDLE file, std::string_view bytes);
std::string read_all(HANDLE file);

}  // namespace prof::platform
