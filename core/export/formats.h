#pragma once

#include <string>
#include <vector>

#include "core/query/selection.h"

// The formats of `prof export`, each in the file of its name. They show what a selection measures.
namespace prof {

struct Export {
  std::string bytes;
  std::vector<std::string> notes;  // what the format could not hold
};

Export to_folded(const Selection& selection);
Export to_gprof_cc(const Selection& selection);
Export to_pprof(const Selection& selection);
Export to_speedscope(const Selection& selection);
Export to_callgrind(const Selection& selection);
Export to_svg(const Selection& selection);

// It also shows waiting time and timed calls. Throws Error if the selection has neither samples nor such calls.
Export to_firefox(const Selection& selection);

// Throws Error unless the selection is of one binary. Arcs hold measured calls, or with `sample_arcs` sampled time.
Export to_gmon(const Selection& selection, bool sample_arcs);

}  // namespace prof
