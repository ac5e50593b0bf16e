#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/query/selection.h"

namespace prof {

// Where the time of a function goes, by source line and by instruction.
// Self is the time in the line's own machine code, which includes what was inlined there; Total adds its calls. With
// --just-my-code, a line's Self also has the library code that it calls in its own module.
struct FunctionLines {
  struct Line {
    Cost self;
    Cost total;
  };
  struct File {
    const SourceFile* source = nullptr;  // null for code without lines
    std::map<std::uint32_t, Line> lines;
  };

  std::vector<File> own;      // the function's own lines; the hottest file first
  std::vector<File> inlined;  // the lines of what was inlined into it
  // By the function that has the code, and Frame::lookup_address().
  std::map<FunctionId, std::map<std::uint64_t, Line>> instructions;
  Line whole;
};

// Of several Functions taken as one, such as a function's own code and its inlined copies.
FunctionLines function_lines(const Selection& selection, const std::vector<FunctionId>& functions);

// The same for a source file, whatever functions its lines are in.
struct FileLines {
  // Where one of its lines was inlined into another, Self is the inner one's. So no time is in two lines' Self.
  FunctionLines::File file;
  FunctionLines::Line whole;
};

// These are the entries of one file, of which each module has its own.
FileLines file_lines(const Selection& selection, const std::set<const SourceFile*>& entries);

// Whether each is on a stack that the selection keeps, in any module.
Table<PlaceId, bool> sampled_places(const Selection& selection);
Table<FunctionId, bool> sampled_functions(const Selection& selection);

}  // namespace prof
