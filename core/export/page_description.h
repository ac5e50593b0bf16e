#pragma once

#include "core/query/selection.h"
#include "core/report/document.h"

namespace prof {

// All that the page knows besides samples and source: the Description of page/data.js.
Record page_description(const Selection& selection);

}  // namespace prof
