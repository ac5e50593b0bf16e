#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/query/filter.h"
#include "core/query/quantity.h"

// Draws any tree of times as an SVG that zooms and searches. No text here has to be printable or escaped.
namespace prof {

struct FlameGraph {
  struct Frame {
    std::uint32_t parent = 0;
    std::uint32_t label = 0;  // an index into `labels`
  };
  struct Look {
    std::string colour;
    std::string figures;    // the tooltip has these, after the full name
    std::string full_name;  // if empty, the label serves
  };
  struct Key {
    std::string colour;
    std::string meaning;
  };

  std::string title;
  std::vector<std::string> captions;
  std::vector<Key> legend;
  Measure measure = Measure::Running;
  Quantity quantity;
  std::string unit = "s";
  int decimals = 3;

  std::vector<std::string> labels{"all", "[truncated]"};  // then those of the functions
  std::vector<Frame> frames;  // the first is the root, and a parent comes before its children
  // Each frame's total time: in one list or, for a diff, in one for before and one for after. Their sum is its width.
  std::vector<std::vector<double>> times;
  // Asked only of the frames that are drawn.
  std::function<Look(std::uint32_t frame)> look_of;

  // `function` counts among the functions' labels. Without one, a frame is the root or stands for a cut stack's
  // callers.
  void add_frame(std::uint32_t parent, std::optional<std::uint32_t> function) {
    frames.push_back({parent, function ? *function + 2 : frames.empty() ? 0 : 1});
  }
};

// The <svg> element, which can stand in a page, and the same as a file of its own.
std::string svg_element(const FlameGraph& graph);
std::string svg_file(const FlameGraph& graph);

}  // namespace prof
