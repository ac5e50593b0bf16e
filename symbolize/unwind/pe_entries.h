#pragma once

#include <cstdint>
#include <vector>

#include "symbolize/image/pe_image.h"

// Where a PE module is entered, for the steppers of both word sizes.
namespace prof {

// Whether threads and fibers start in it, with a return address of zero. Elsewhere a zero means a wrong step, unless it
// is at the base of the stack, where a library's own fibers have it.
bool starts_threads(const Module& module);

// None if the table is damaged.
std::vector<std::uint64_t> export_addresses(const PeImage& image);

}  // namespace prof
