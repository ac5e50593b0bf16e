#pragma once

#include "core/profile/profile.h"

namespace prof {

// A frame is a module and an address, but a runtime can use one address for several functions in turn, and says so only
// after the samples have been written. This gives the samples from before each change frames of their own, with the
// names of their own time, and empties ModuleSymbols::earlier_code.
void separate_earlier_code(Profile& profile);

}  // namespace prof
