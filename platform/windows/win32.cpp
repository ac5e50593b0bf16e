#include "platform/windows/win32.h"

#include <algorithm>
#include <array>

#include "core/base/text/replace.h"

namespace prof::platform {

Handle::~Handle() {
  if (!handle_) return;
  const DWORD reason = GetLastError();  // a caller may be about to report it
  CloseHandle(handle_);
  SetLastError(reason);
}

std::wstring widen(std::string_view utf8) {
  std::wstring wide(utf8.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), static_cast<int>(utf8.size()), wide.data(),
                                  static_cast<int>(wide.size())));
  return wide;
}

std::string narrow(std::wstring_view wide) {
  std::string utf8(3 * wide.size(), '\0');
  utf8.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), utf8.data(),
                                  static_cast<int>(utf8.size()), nullptr, nullptr));
  return utf8;
}

std::string error_text(DWORD code) {
  std::array<wchar_t, 512> words{};
  const DWORD size = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code, 0,
                                    words.data(), words.size(), nullptr);
  // Some messages have a place for a file's name, which callers give themselves.
  std::string text = replaced(narrow({words.data(), size}), "%1", "it");
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return text + (text.empty() ? "error " + std::to_string(code) : " (error " + std::to_string(code) + ")");
}

bool write_all(HANDLE file, std::string_view bytes) {
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    if (!WriteFile(file, bytes.data(), static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1 << 20)), &written,
                   nullptr))
      return false;
  }
  return true;
}

std::string read_all(HANDLE file) {
  std::string bytes;
  std::array<char, 16384> block;
  for (DWORD size = 0; ReadFile(file, block.data(), block.size(), &size, nullptr) && size > 0;)
    bytes.append(block.data(), size);
  return bytes;
}

}  // namespace prof::platform
