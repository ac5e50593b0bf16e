#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/query/lines.h"
#include "core/report/view.h"

namespace prof {

// One function's machine code.
struct Listing {
  struct Instruction {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::string text;
    std::string target;  // the name of what it calls, or jumps to outside the function
    SourceFile file;     // of the innermost function that the filters show; an empty path if not known
    std::uint32_t line = 0;
  };

  FunctionId function{};
  std::vector<Instruction> instructions;
};

// A source file's lines, as UTF-8; null if it was not found. They must last as long as the call to the view.
using ReadSource = std::function<const std::vector<std::string>*(const SourceFile&)>;

struct SourceLine {
  std::string path;
  std::uint32_t line = 0;
};

// With listings, it shows their instructions under their source lines, the hottest stretches first; on a terminal, only
// those. With a `focus`, they are the hottest of that line. Without listings, it shows the source.
std::string annotate_view(const Selection& selection, const std::vector<FunctionId>& functions,
                          const FunctionLines& lines, const std::vector<Listing>& listings,
                          const ReadSource& read_source, const ViewOptions& options,
                          const std::optional<SourceLine>& focus = std::nullopt);

// A whole source file or, unless `line` is 0, the lines around that one. Throws Error if the file has no such line.
std::string annotate_file_view(const Selection& selection, const FileLines& lines, std::uint32_t line,
                               const ReadSource& read_source, const ViewOptions& options);

}  // namespace prof
