#include "platform/windows/processes/security.h"

#include <sddl.h>

#include <array>
#include <atomic>

namespace prof::platform {
namespace {

Handle token_of(HANDLE process, DWORD access) {
  HANDLE token = nullptr;
  OpenProcessToken(process, access, &token);
  return Handle(token);
}

struct TokenOwner {
  TOKEN_USER user{};
  std::array<char, SECURITY_MAX_SID_SIZE> room{};

  explicit TokenOwner(HANDLE process) {
    DWORD size = 0;
    GetTokenInformation(token_of(process, TOKEN_QUERY).get(), TokenUser, this, sizeof *this, &size);
  }
};

enum class PrivilegeChange { Made, NotNeeded, NotHeld };

PrivilegeChange set_debug_privilege(bool is_enabled) {
  const Handle token = token_of(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES | TOKEN_QUERY);
  TOKEN_PRIVILEGES wanted{1, {{{}, is_enabled ? DWORD{SE_PRIVILEGE_ENABLED} : 0}}};
  TOKEN_PRIVILEGES earlier{};
  DWORD size = 0;
  // The call succeeds even for a privilege that is not held.
  if (!LookupPrivilegeValueW(nullptr, L"SeDebugPrivilege", &wanted.Privileges[0].Luid) ||
      !AdjustTokenPrivileges(token.get(), FALSE, &wanted, sizeof earlier, &earlier, &size) ||
      GetLastError() == ERROR_NOT_ALL_ASSIGNED)
    return PrivilegeChange::NotHeld;
  // Windows lists only what it changed, and Wine all that was asked for.
  const bool was_otherwise =
      earlier.PrivilegeCount > 0 && ((earlier.Privileges[0].Attributes & SE_PRIVILEGE_ENABLED) != 0) != is_enabled;
  return was_otherwise ? PrivilegeChange::Made : PrivilegeChange::NotNeeded;
}

std::atomic<bool>& has_enabled_debug_privilege() {
  static std::atomic<bool> has_enabled = false;
  return has_enabled;
}

}  // namespace

OwnerOnly::OwnerOnly() {
  const TokenOwner owner(GetCurrentProcess());
  wchar_t* user = nullptr;
  if (!owner.user.User.Sid || !ConvertSidToStringSidW(owner.user.User.Sid, &user)) return;
  const std::wstring rules = std::wstring(L"D:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;") + user + L")";
  LocalFree(user);
  ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                       &attributes_.lpSecurityDescriptor, nullptr);
}

bool enable_debug_privilege() {
  const PrivilegeChange change = set_debug_privilege(true);
  if (change == PrivilegeChange::Made) has_enabled_debug_privilege() = true;
  return change != PrivilegeChange::NotHeld;
}

GivenPrivileges::GivenPrivileges() {
  if (has_enabled_debug_privilege()) set_debug_privilege(false);
}

GivenPrivileges::~GivenPrivileges() {
  const DWORD reason = GetLastError();
  if (has_enabled_debug_privilege()) set_debug_privilege(true);
  SetLastError(reason);
}

std::optional<ProcessRights> rights_of(HANDLE process) {
  const Handle token = token_of(process, TOKEN_QUERY);
  const auto read = [&](TOKEN_INFORMATION_CLASS kind, auto& value) {
    DWORD size = 0;
    return GetTokenInformation(token.get(), kind, &value, sizeof value, &size) != 0;
  };
  const TokenOwner owner(process);
  struct {
    TOKEN_MANDATORY_LABEL label{};
    std::array<char, SECURITY_MAX_SID_SIZE> room{};
  } integrity;
  TOKEN_ELEVATION elevation{};
  DWORD is_in_app_container = 0;
  const PSID user = owner.user.User.Sid;
  if (!user || !read(TokenIntegrityLevel, integrity) || !read(TokenElevation, elevation) ||
      !read(TokenIsAppContainer, is_in_app_container))
    return std::nullopt;
  DWORD has_restrictions = 0;
  read(TokenHasRestrictions, has_restrictions);  // Wine does not tell
  return ProcessRights{.user = {static_cast<const char*>(user), GetLengthSid(user)},
                       .integrity_level = *GetSidSubAuthority(integrity.label.Label.Sid, 0),
                       .is_elevated = elevation.TokenIsElevated != 0,
                       .is_sandboxed = is_in_app_container != 0 || IsTokenRestricted(token.get()),
                       .is_filtered = has_restrictions != 0};
}

std::string user_name_of(HANDLE process) {
  const TokenOwner owner(process);
  std::array<wchar_t, 256> name{};
  std::array<wchar_t, 256> domain{};
  DWORD name_size = name.size();
  DWORD domain_size = domain.size();
  SID_NAME_USE kind{};
  const bool is_known = owner.user.User.Sid && LookupAccountSidW(nullptr, owner.user.User.Sid, name.data(), &name_size,
                                                                 domain.data(), &domain_size, &kind);
  return is_known ? narrow(name.data()) : "";
}

}  // namespace prof::platform
