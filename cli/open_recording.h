#pragma once

#include <string>
#include <vector>

#include "core/profile/profile.h"

namespace prof::cli {

inline constexpr const char* default_recording = "prof.data";

// Reads a recording and prints its warnings. Names that a killed recorder did not store are resolved now, from
// binaries whose identity still matches. Throws Error if there are no samples.
Profile open_recording(const std::string& path, const std::vector<std::string>& symbol_paths);

}  // namespace prof::cli
