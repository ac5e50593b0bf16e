#include "platform/terminal.h"

#include "core/base/error.h"
#include "platform/windows/win32.h"

namespace prof::platform {
namespace {

HANDLE handle_of(Stream stream) { return GetStdHandle(stream == Stream::Out ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE); }

bool write_console(HANDLE console, std::string_view utf8) {
  const std::wstring wide = widen(utf8);
  DWORD written = 0;
  for (std::wstring_view rest = wide; !rest.empty(); rest.remove_prefix(written)) {
    if (!WriteConsoleW(console, rest.data(), static_cast<DWORD>(std::min<std::size_t>(rest.size(), 16384)), &written,
                       nullptr))
      return false;
  }
  return true;
}

}  // namespace

bool is_terminal(Stream stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0;
}

std::optional<std::size_t> terminal_width(Stream stream) {
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  const HANDLE console = handle_of(stream);
  // Wine's console accepts the mode, but shows the codes.
  if (!GetConsoleMode(console, &mode) || is_wine() ||
      !SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) ||
      !GetConsoleScreenBufferInfo(console, &screen)) {
    return std::nullopt;
  }
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

std::size_t terminal_height(Stream stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  return GetConsoleScreenBufferInfo(handle_of(stream), &screen) ? screen.srWindow.Bottom - screen.srWindow.Top + 1 : 24;
}

bool write_stream(Stream stream, std::string_view bytes) {
  if ((is_terminal(stream) ? write_console : write_all)(handle_of(stream), bytes)) return true;
  if (stream == Stream::Err) return false;
  const DWORD reason = GetLastError();
  if (reason == ERROR_BROKEN_PIPE || reason == ERROR_NO_DATA || reason == ERROR_PIPE_NOT_CONNECTED) return false;
  throw Error("cannot write to standard output: " + error_text(reason), "send it somewhere else");
}

std::string read_standard_input(std::size_t size) {
  std::string bytes(size, '\0');
  for (DWORD done = 0, part = 0; done < size; done += part) {
    if (!ReadFile(GetStdHandle(STD_INPUT_HANDLE), &bytes[done], static_cast<DWORD>(size - done), &part, nullptr) ||
        part == 0)
      return {};
  }
  return bytes;
}

}  // namespace prof::platform
