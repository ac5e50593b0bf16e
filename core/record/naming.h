#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/profile/profile.h"
#include "core/record/symbolizer.h"

namespace prof {

// A module of the user's own has all its functions stored in the recording, up to this many.
inline constexpr std::uint64_t stored_function_limit = 20'000;

struct NamingOptions {
  std::vector<std::string> symbol_paths;
  std::map<ModuleId, HeldFiles> held;
  bool seeks_better = false;  // also search again for the modules whose names are less than full
  bool is_hurried = false;    // see SymbolRequest
};

// What to ask for to name all the frames of each module.
Table<ModuleId, SymbolRequest> symbol_requests(const Profile& profile, const NamingOptions& options);

// Tells the symbolizer what name_frames would ask of it now, the module with most addresses first.
void prepare_names(const Profile& profile, Symbolizer& symbolizer, const NamingOptions& options);

// Seeks names for the frames of each module that has no entry in profile.symbols, several modules at a time.
// Names are never replaced by worse ones. It returns the modules that got new or better names.
std::vector<ModuleId> name_frames(Profile& profile, Symbolizer& symbolizer, const NamingOptions& options);

}  // namespace prof
