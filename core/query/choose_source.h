#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "core/query/selection.h"

namespace prof {

// A source file of a recording, and perhaps one of its lines.
struct SourceChoice {
  std::set<const SourceFile*> entries;  // each module has its own
  ModuleId module{};                    // one that has it
  std::uint32_t line = 0;
};

// What "FILE" or "FILE:LINE" means. The file is known by the end of its path, so a path in another checkout finds it
// too. It is nothing if the text names no source file, or is a function's name too. Throws Error for a file that is
// ambiguous or has no samples, and for text that can only be meant as a file but matches none.
std::optional<SourceChoice> choose_source(const Selection& selection, const std::string& typed);

// Of the functions that have code from there, the one with most time. Throws Error if the line has no samples.
FunctionId hottest_function_in(const Selection& selection, const SourceChoice& source);

}  // namespace prof
