#include "platform/windows/processes/security.h"

#include <sddl.h>

#include <array>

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
  const Handle token = token_of(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES);
  TOKEN_PRIVILEGES wanted{1, {{{}, SE_PRIVILEGE_ENABLED}}};
  // The call succeeds even for a privilege that is not held.
  return LookupPrivilegeValueW(nullptr, L"SeDebugPrivilege", &wanted.Privileges[0].Luid) &&
         AdjustTokenPrivileges(token.get(), FALSE, &wanted, 0, nullptr, nullptr) &&
         GetLastError() != ERROR_NOT_ALL_ASSIGNED;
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
