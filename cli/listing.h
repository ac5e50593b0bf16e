#pragma once

#include <string>
#include <vector>

#include "core/report/annotate_view.h"

namespace prof::cli {

// Disassembles each function that has some of these samples, from the binary with the recorded identity.
// Throws Error if that cannot be found.
std::vector<Listing> make_listings(const Selection& selection, const FunctionLines& lines,
                                   const std::vector<std::string>& symbol_paths, bool full_names);

}  // namespace prof::cli
