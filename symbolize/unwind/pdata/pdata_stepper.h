#pragma once

#include "symbolize/unwind/stepper_table.h"

namespace prof {

// Opens x86-64 PE modules, each of which must be mapped as a whole image. Their stepper follows .pdata, as one cached
// rule for each address, and fails at a damaged record. It keeps no file open.
ModuleOpener pdata_opener();

}  // namespace prof
