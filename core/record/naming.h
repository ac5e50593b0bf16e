#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/profile/profile.h"
#include "core/record/symbolizer.h"

namespace prof {

// A module outside the system's folders has all its functions stored in the recording, up to this many.
inline constexpr std::uint64_t stored_function_limit = 20'000;

struct NamingOptions {
  std::vector<std::string> symbol_paths;
  std::map<ModuleId, std::string> held_paths;
};

// Seeks names for the frames of each module that has no entry in profile.symbols, several modules at a time.
void name_frames(Profile& profile, Symbolizer& symbolizer, const NamingOptions& options);

}  // namespace prof
