#pragma once

#include <array>
#include <string>

namespace prof::platform {

// The start of a PE image, in a file or in memory. Every usual linker's headers fit.
using ImageHeaders = std::array<char, 1024>;

// The fields of those headers that differ between builds, and that the loader leaves as they are. The checksum tells
// builds apart whose linker wrote no timestamp, or the same one.
std::string image_signature(const ImageHeaders& headers);

}  // namespace prof::platform
