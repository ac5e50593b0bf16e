#include "platform/browser.h"

#include <windows.h>

#include <shellapi.h>

#include <filesystem>

#include "core/base/error.h"
#include "core/base/text/path.h"
#include "platform/windows/win32.h"

namespace prof::platform {

void open_in_browser(const std::string& path) {
  const std::wstring file = std::filesystem::absolute(to_native_path(path));
  SHELLEXECUTEINFOW request{.cbSize = sizeof request,
                            .fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
                            .lpFile = file.c_str(),
                            .nShow = SW_SHOWNORMAL};
  if (!ShellExecuteExW(&request)) throw Error(error_text(GetLastError()));
}

}  // namespace prof::platform
