#pragma once

#include <memory>

#include "core/record/unwinder.h"

namespace prof {

// The unwinder for this system's processes.
std::unique_ptr<Unwinder> make_unwinder(const std::vector<std::string>& symbol_paths = {});

}  // namespace prof
