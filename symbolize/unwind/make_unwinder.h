#pragma once

#include <memory>

#include "core/record/unwinder.h"

namespace prof {

// The unwinder for this system's processes.
std::unique_ptr<Unwinder> make_unwinder();

}  // namespace prof
