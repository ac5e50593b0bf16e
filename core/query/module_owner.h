#pragma once

#include <string>
#include <vector>

#include "core/profile/profile.h"
#include "core/query/name_match.h"

// Whose a module is. The user's own are copied while recording, have all their functions listed, and get advice on how
// to build them. A folder is no proof: print drivers, audio plugins and database extensions live among the system's.
namespace prof {

// Whether the binary itself shows that Microsoft or a Linux distribution made it, or it is part of the kernel.
bool is_from_system_vendor(const Module& module);

inline bool is_users_own(const Module& module, const RecordingInfo& info) {
  return !is_from_system_vendor(module) || (module.has_binary() && names_module(info.named_modules, module.path));
}

}  // namespace prof
