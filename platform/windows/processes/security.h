#pragma once

#include <string>

#include "core/record/managed_runtime.h"
#include "platform/windows/win32.h"

namespace prof::platform {

// For making a file or pipe that only this user, administrators and the system can open.
class OwnerOnly {
 public:
  OwnerOnly();
  OwnerOnly(const OwnerOnly&) = delete;
  ~OwnerOnly() { LocalFree(attributes_.lpSecurityDescriptor); }

  SECURITY_ATTRIBUTES* get() { return &attributes_; }

 private:
  SECURITY_ATTRIBUTES attributes_{sizeof(SECURITY_ATTRIBUTES), nullptr, FALSE};
};

// Lets an elevated prof open services and other users' processes. False if prof does not hold the privilege.
bool enable_debug_privilege();

// While one exists, that privilege is as it was when prof started, so that a new process does not inherit it enabled.
class GivenPrivileges {
 public:
  GivenPrivileges();
  GivenPrivileges(const GivenPrivileges&) = delete;
  ~GivenPrivileges();
};

// Nothing if its token cannot be read.
std::optional<ProcessRights> rights_of(HANDLE process);

// Empty if it cannot be told.
std::string user_name_of(HANDLE process);

}  // namespace prof::platform
