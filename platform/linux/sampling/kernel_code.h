#pragma once

#include <vector>

#include "core/record/event.h"

namespace prof::platform {

// The running kernel as "vmlinux", then its loaded modules. Their identity is the boot's, as their addresses are.
std::vector<KernelCodeFound> find_kernel_code();

}  // namespace prof::platform
