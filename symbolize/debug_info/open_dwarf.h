#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include <memory>

#include "symbolize/image/image.h"

namespace prof {

// The DWARF of a file, which must outlive it. Its damage is never printed, and shows only as missing entries.
std::shared_ptr<llvm::DWARFContext> open_dwarf(const Image& image);

}  // namespace prof
