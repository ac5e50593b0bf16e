#pragma once

#include <string>
#include <vector>

#include "core/query/diff_tree.h"
#include "core/report/diff_wording.h"
#include "core/report/view.h"

// The differential flame graphs of `prof diff`. A frame is as wide as its time before plus its time after, so that both
// new and removed code can be seen. It has a colour only if its total changed significantly.
namespace prof {

// `doubts` are sentences for the reader to see beside the figures.
std::string diff_svg(const DiffWording& wording, const DiffTree& tree, const std::vector<std::string>& doubts,
                     bool full_names);
// A page with that graph, the table of functions, and each run's time.
std::string diff_html(const DiffWording& wording, const DiffTree& tree, const std::vector<std::string>& doubts,
                      const ViewOptions& options);

}  // namespace prof
