#pragma once

#include <string>

#include "core/query/diff.h"
#include "core/report/view.h"

namespace prof {

// `subject` says what was compared, and `unit` what the times are for each of; it is empty for whole recordings.
std::string diff_view(const Diff& diff, const std::string& subject, const std::string& unit,
                      const ViewOptions& options);

}  // namespace prof
