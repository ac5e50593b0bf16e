#pragma once

#include <optional>
#include <string>

#include "cli/source_cache.h"
#include "core/export/formats.h"

namespace prof::cli {

// The selection is of the file `recording`, whose permissions the page gets. Without source options, the page has no
// source. `path` is as below.
void write_page(const Selection& selection, const std::string& recording, const std::optional<SourceOptions>& source,
                const std::string& path);

// To standard output if the path is empty. A file that is there already stays until the new one is whole.
void write_export(const Export& result, const std::string& path);

}  // namespace prof::cli
