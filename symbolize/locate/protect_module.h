#pragma once

#include <string>
#include <vector>

#include "core/record/module_source.h"

namespace prof {

// If the module is the user's own, has it and the debug files beside it copied, so that they can be rebuilt while it is
// being recorded. `named_modules` are as in RecordingInfo.
void protect_if_users_own(ModuleSource& source, const std::vector<std::string>& named_modules);

}  // namespace prof
