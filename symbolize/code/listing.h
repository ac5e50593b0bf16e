#pragma once

#include <string>
#include <vector>

#include "core/record/symbolizer.h"
#include "core/report/annotate_view.h"

namespace prof {

struct ListingOptions {
  std::vector<std::string> symbol_paths;
  bool full_names = false;  // of the targets of calls and jumps
};

// Disassembles each function that has some of these samples, from the binary with the recorded identity. A recording
// has lines and names only for its sampled addresses, so the symbolizer is asked for those of every instruction.
// Throws Error if the binary cannot be found.
std::vector<Listing> make_listings(const Selection& selection, const FunctionLines& lines, Symbolizer& symbolizer,
                                   const ListingOptions& options);

}  // namespace prof
