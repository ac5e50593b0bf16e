#pragma once

#include <string>

#include "core/profile/arch.h"
#include "core/record/address_space.h"

namespace prof {

// For a Windows process's code that prof cannot name: whose it is, going by the modules, and what would name it.
std::string jit_advice(const AddressSpace& space, const Arch& arch = x86_64);

}  // namespace prof
