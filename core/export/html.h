#pragma once

#include "core/export/formats.h"
#include "core/export/page_sources.h"

namespace prof {

// The page: one file, with the selection's samples and the scripts that show them. It has waiting time beside running
// time. If `read_source` is empty, it has no source.
Export to_html(const Selection& selection, const ReadPageSource& read_source);

}  // namespace prof
