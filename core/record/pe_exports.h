#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/profile/arch.h"
#include "core/record/remote_memory.h"

namespace prof {

// The address of an export of the PE image that is loaded at `base`. Nothing if the image exports no such name, or has
// another word size than `arch`. Throws Error if the memory cannot be read.
std::optional<std::uint64_t> find_pe_export(RemoteMemory& memory, std::uint64_t base, std::string_view name,
                                            const Arch& arch);

}  // namespace prof
