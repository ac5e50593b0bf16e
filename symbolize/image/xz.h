#pragma once

#include <string>
#include <string_view>

namespace prof {

// Throws Error for damaged data, for over 256 MiB of output, and on Windows, which has no liblzma.
std::string decompress_xz(std::string_view compressed);

}  // namespace prof
