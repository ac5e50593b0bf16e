#pragma once

#include "core/base/byte_writer.h"
#include "core/query/selection.h"

namespace prof {

// Writes the kept samples and the tree of their stacks, as page/data.js reads them. The stacks keep the frames that
// filters hide, because the page's reader can change the filters.
void write_page_samples(const Selection& selection, ByteWriter& out);

}  // namespace prof
