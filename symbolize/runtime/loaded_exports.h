#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/record/remote_memory.h"

namespace prof {

// The address of a function or variable that a loaded 64-bit ELF or PE image exports. It reads only the image in
// memory, so it is quick, and right even if the file has been replaced. Throws Error if the image is damaged or not yet
// all there.
std::optional<std::uint64_t> find_loaded_export(RemoteMemory& memory, std::uint64_t headers, std::string_view name);

}  // namespace prof
