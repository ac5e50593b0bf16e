#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/calls/load_watcher.h"

namespace prof::platform {

// One for each load of a file whose path is wanted. Empty if the process has ended.
std::vector<LoadedCode> read_loaded_code(Pid pid, const std::function<bool(const std::string&)>& is_wanted);

}  // namespace prof::platform
