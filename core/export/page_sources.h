#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/query/selection.h"
#include "core/report/document.h"

namespace prof {

struct PageSource {
  const std::vector<std::string>* lines = nullptr;  // null if the file was not found, or must stay out of the page
  std::string doubt;                                // why it may not be what was compiled
  std::string origin;  // where it was found and why it is trusted, for the person who exports; it is not in the page
};
using ReadPageSource = std::function<PageSource(const SourceFile&, ModuleId)>;

// The lines around each sampled line of the hottest functions, by file. It adds notes that list the files.
std::vector<Record> page_sources(const Selection& selection, const ReadPageSource& read_source,
                                 std::vector<std::string>& notes);

}  // namespace prof
