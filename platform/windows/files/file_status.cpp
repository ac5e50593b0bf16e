#include "platform/file_status.h"

#include <aclapi.h>

#include "platform/windows/processes/security.h"

namespace prof::platform {
namespace {

Handle open_regular_file(const std::string& path, DWORD access) {
  Handle file(CreateFileW(widen(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                          OPEN_EXISTING, 0, nullptr));
  return file && GetFileType(file.get()) == FILE_TYPE_DISK ? std::move(file) : Handle();
}

// A file's owner and access control list. Both are null if they could not be read.
class FileSecurity {
 public:
  explicit FileSecurity(const Handle& file) {
    GetSecurityInfo(file.get(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner_,
                    nullptr, nullptr, nullptr, &descriptor_);
  }
  FileSecurity(const FileSecurity&) = delete;
  ~FileSecurity() { LocalFree(descriptor_); }

  PSID owner() const { return owner_; }
  PSECURITY_DESCRIPTOR descriptor() const { return descriptor_; }

 private:
  PSID owner_ = nullptr;
  PSECURITY_DESCRIPTOR descriptor_ = nullptr;
};

// What a user makes while elevated belongs to the administrators.
bool is_this_user(PSID owner) {
  std::optional<ProcessRights> rights = rights_of(GetCurrentProcess());
  return owner && rights &&
         (EqualSid(owner, rights->user.data()) || IsWellKnownSid(owner, WinBuiltinAdministratorsSid));
}

}  // namespace

std::optional<FileStatus> file_status(const std::string& path) {
  constexpr std::int64_t ticks_per_second = 10'000'000;
  constexpr std::int64_t seconds_from_1601_to_1970 = 11'644'473'600;
  const Handle file = open_regular_file(path, READ_CONTROL | FILE_READ_ATTRIBUTES);
  FILE_BASIC_INFO times{};
  if (!file || !GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times)) return std::nullopt;
  return FileStatus{.is_users = is_this_user(FileSecurity(file).owner()),
                    .changed_unix_seconds = times.ChangeTime.QuadPart / ticks_per_second - seconds_from_1601_to_1970};
}

void copy_permissions(const std::string& from, const std::string& to) {
  const Handle original = open_regular_file(from, READ_CONTROL);
  if (!original) return;
  const FileSecurity security(original);
  // The list is protected, so that it inherits nothing more from the new file's folder. Wine's SetSecurityInfo would
  // add the folder's entries even so.
  if (security.descriptor() &&
      SetSecurityDescriptorControl(security.descriptor(), SE_DACL_PROTECTED, SE_DACL_PROTECTED))
    SetFileSecurityW(widen(to).c_str(), DACL_SECURITY_INFORMATION, security.descriptor());
}

}  // namespace prof::platform
