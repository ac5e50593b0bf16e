#pragma once

#include <string>
#include <vector>

#include "core/export/formats.h"

namespace prof::cli {

Export page_with_source(const Selection& selection, const std::vector<std::string>& source_paths);

// To standard output if the path is empty. A file that is there already stays until the new one is whole.
void write_export(const Export& result, const std::string& path);

}  // namespace prof::cli
