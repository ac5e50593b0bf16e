#include "platform/writable_file.h"

#include <chrono>
#include <system_error>

#include "core/base/text/letters.h"
#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

[[noreturn]] void throw_last_error() {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

class File final : public WritableFile {
 public:
  explicit File(HANDLE handle) : file_(handle) {
    if (!file_) throw_last_error();
  }

  void write(std::string_view bytes) override {
    if (!write_all(file_.get(), bytes)) throw_last_error();
  }

  std::optional<std::string> contents_if_deleted() override {
    FILE_STANDARD_INFO info{};
    if (!GetFileInformationByHandleEx(file_.get(), FileStandardInfo, &info, sizeof info) ||
        (!info.DeletePending && info.NumberOfLinks > 0))
      return std::nullopt;
    SetFilePointer(file_.get(), 0, nullptr, FILE_BEGIN);
    return read_all(file_.get());
  }

 private:
  Handle file_;
};

}  // namespace

std::unique_ptr<WritableFile> create_file(const std::string& path, Access access) {
  OwnerOnly rules;
  return std::make_unique<File>(
      CreateFileW(widen(path).c_str(), GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                  access == Access::OwnerOnly ? rules.get() : nullptr, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
}

bool is_being_written(const std::string& path) {
  const HANDLE opened = CreateFileW(widen(path).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                                    OPEN_EXISTING, 0, nullptr);
  const DWORD reason = GetLastError();
  return !Handle(opened) && reason == ERROR_SHARING_VIOLATION;
}

void move_file(const std::string& from, const std::string& to) {
  // A virus scanner or an indexer opens each new file for a moment, and meanwhile it can be neither moved nor replaced.
  constexpr std::chrono::seconds longest_scan{3};
  constexpr DWORD pause_ms = 20;
  const auto deadline = std::chrono::steady_clock::now() + longest_scan;
  const std::wstring wide_from = widen(from);
  const std::wstring wide_to = widen(to);
  while (!MoveFileExW(wide_from.c_str(), wide_to.c_str(), MOVEFILE_REPLACE_EXISTING)) {
    const DWORD reason = GetLastError();
    const bool may_be_held = reason == ERROR_SHARING_VIOLATION || reason == ERROR_ACCESS_DENIED;
    if (!may_be_held || std::chrono::steady_clock::now() > deadline)
      throw std::system_error(static_cast<int>(reason), std::system_category());
    Sleep(pause_ms);
  }
}

std::unique_ptr<WritableFile> open_device(const std::string& path) {
  const std::string name = lower_case(path);
  if (name != "nul" && !name.starts_with(R"(\\.\pipe\)")) return nullptr;
  return std::make_unique<File>(
      CreateFileW(widen(path).c_str(), GENERIC_WRITE, FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr));
}

// Each opening of a named pipe is a connection of its own.
bool shares_stream(const std::string& /*path*/, Stream /*stream*/) { return false; }
bool divert_output_from(const std::string& /*path*/) { return false; }

}  // namespace prof::platform
