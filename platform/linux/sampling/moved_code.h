#pragma once

#include <optional>
#include <vector>

#include "core/profile/ids.h"
#include "core/record/memory_region.h"

namespace prof::platform {

// Some programs copy their code onto anonymous pages at the same address, to have huge pages. This gives such a region
// as the mapping of the file that it was, if it lies where one of the `regions`' files has code and holds the same
// bytes.
std::optional<MemoryRegion> origin_of_moved_code(Pid pid, const MemoryRegion& anonymous,
                                                 const std::vector<MemoryRegion>& regions);

}  // namespace prof::platform
