#pragma once

#include <memory>

#include "core/record/unwinder.h"

namespace prof {

// The unwinder for this system's processes. `named_modules` are as in RecordingInfo.
std::unique_ptr<Unwinder> make_unwinder(const std::vector<std::string>& symbol_paths = {},
                                        const std::vector<std::string>& named_modules = {});

}  // namespace prof
