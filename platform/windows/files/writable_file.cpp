#include "platform/writable_file.h"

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
  if (!MoveFileExW(widen(from).c_str(), widen(to).c_str(), MOVEFILE_REPLACE_EXISTING)) throw_last_error();
}

std::unique_ptr<WritableFile> open_device(const std::string& path) {
  const std::string name = lower_case(path);
  if (name != "nul" && !name.starts_with(R"(\\.\pipe\)")) return nullptr;
  return std::make_unique<File>(
      CreateFileW(widen(path).c_str(), GENERIC_WRITE, FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr));
}

}  // namespace prof::platform
