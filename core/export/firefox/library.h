#pragma once

#include "core/export/firefox/json.h"
#include "core/profile/profile.h"

namespace prof::firefox {

// An entry of "libs". The viewer asks a symbol server, such as that of `samply load`, for source and assembly by these
// names and IDs. An ID that the binary lacks is empty or null.
Json describe_library(const Profile& profile, ModuleId id);

}  // namespace prof::firefox
