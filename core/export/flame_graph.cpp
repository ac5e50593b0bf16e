#include "core/export/flame_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/base/text/split.h"
#include "core/export/assets.h"
#include "core/export/markup.h"
#include "core/report/view.h"

namespace prof {
namespace {

// flame.js has these too.
constexpr double margin = 10;
constexpr double span = 1180;
constexpr double letter_width = 6.7;

constexpr int row_height = 17;
constexpr double narrowest = 0.0002;            // of the whole
constexpr std::size_t most_boxes = 20'000;      // about 8 MB, which a browser still zooms in
constexpr std::size_t most_searched = 500'000;  // about 5 MB more

std::string cut_long_name(const std::string& name) {
  constexpr std::size_t longest_name = 500;
  return cut_to_width(printable(name), longest_name);
}

// Of each frame, as a share of the root's.
std::vector<double> widths_of(const FlameGraph& graph) {
  std::vector<double> widths(graph.frames.size());
  for (const std::vector<double>& times : graph.times)
    std::ranges::transform(widths, times, widths.begin(), std::plus());
  const double whole = widths.front();
  for (double& width : widths) width = whole > 0 ? width / whole : 0;
  widths.front() = 1;
  // Rounding must not make a frame wider than its parent.
  for (std::size_t frame = 1; frame < widths.size(); ++frame)
    widths[frame] = std::min(widths[frame], widths[graph.frames[frame].parent]);
  return widths;
}

// The frames that the search covers, in their own order. If there are too many, those that are drawn and the widest.
std::vector<std::uint32_t> searched_frames(const std::vector<double>& widths, const std::vector<bool>& is_drawn) {
  std::vector<std::uint32_t> frames(widths.size());
  std::iota(frames.begin(), frames.end(), 0);
  if (frames.size() <= most_searched) return frames;
  std::ranges::stable_sort(frames, std::greater(), [&](std::uint32_t frame) {
    return std::pair<bool, double>(is_drawn[frame], widths[frame]);
  });
  frames.resize(most_searched);
  std::ranges::sort(frames);
  return frames;
}

struct Box {
  std::uint32_t frame = 0;
  int depth = 0;
  double start = 0;  // as shares of the whole
  double width = 0;
};

// By depth. If there are too many, the widest are kept, and of those that are as wide, the outermost.
std::vector<Box> lay_out(const FlameGraph& graph, const std::vector<double>& widths) {
  std::map<std::uint32_t, std::vector<std::uint32_t>> children;
  for (std::uint32_t frame = 1; frame < widths.size(); ++frame) {
    if (widths[frame] >= narrowest) children[graph.frames[frame].parent].push_back(frame);
  }
  std::vector<Box> boxes{{0, 0, 0, 1}};
  for (std::size_t index = 0; index < boxes.size(); ++index) {
    const Box parent = boxes[index];
    std::vector<std::uint32_t>& own = children[parent.frame];
    std::ranges::stable_sort(own, std::greater(), [&](std::uint32_t child) { return widths[child]; });
    for (double start = parent.start; const std::uint32_t child : own) {
      boxes.push_back({child, parent.depth + 1, start, widths[child]});
      start += widths[child];
    }
  }
  if (boxes.size() <= most_boxes) return boxes;
  std::ranges::stable_sort(boxes, std::greater(), &Box::width);
  boxes.resize(most_boxes);
  std::ranges::stable_sort(boxes, {}, &Box::depth);
  return boxes;
}

// What flame.js searches: the whole tree, drawn or not, as columns with an entry for each frame. A parent is given by
// how far back it is, and a time is left empty where it is the parent's, as it is along most of a stack.
std::string search_data(const FlameGraph& graph, const std::vector<std::uint32_t>& frames,
                        const std::vector<std::uint32_t>& positions) {
  const auto column = [&](const char* name, const auto& entry_of) {
    std::string text;
    for (const std::uint32_t frame : frames) text += entry_of(frame, graph.frames[frame].parent) + ',';
    text.pop_back();
    return fmt::format("<metadata class=\"{}\">{}</metadata>\n", name, text);
  };
  std::string data = column("parents", [&](std::uint32_t frame, std::uint32_t parent) {
    return std::to_string(positions[frame] - positions[parent]);
  });
  data +=
      column("labels", [&](std::uint32_t frame, std::uint32_t) { return std::to_string(graph.frames[frame].label); });
  for (const std::vector<double>& times : graph.times) {
    data += column("times", [&](std::uint32_t frame, std::uint32_t parent) {
      return frame != 0 && times[frame] == times[parent]
                 ? ""
                 : fmt::format("{:.{}g}", times[frame], graph.quantity.is_time() ? 6 : 12);
    });
  }
  std::vector<bool> is_used(graph.labels.size());
  for (const std::uint32_t frame : frames) is_used[graph.frames[frame].label] = true;
  data += "<metadata class=\"names\">";
  for (std::size_t label = 0; label < is_used.size(); ++label)
    data += (is_used[label] ? xml_text(cut_long_name(graph.labels[label])) : "") + '\n';
  return data + "</metadata>\n";
}

std::string time_name(const FlameGraph& graph) {
  if (!graph.quantity.is_time()) return graph.quantity.event;
  return graph.measure == Measure::Waiting ? "waiting time"
         : graph.measure == Measure::Both  ? "running and waiting time"
                                           : "CPU time";
}

// The lines of text above the frames, from the top down.
class Heading {
 public:
  // Wraps it at spaces. `attributes` are for each line's element.
  void add_text(const std::string& text, std::size_t columns, const char* attributes) {
    const std::string wrapped = paragraph(text, {.width = columns});
    for (const std::string_view line : split(wrapped, '\n')) {
      if (line.empty()) continue;
      y_ += row_height;
      svg_ += fmt::format("<text {} x=\"{}\" y=\"{}\">{}</text>\n", attributes, margin, y_,
                          xml_text(cut_to_width(line, columns)));
    }
  }

  void add_legend(const std::vector<FlameGraph::Key>& legend) {
    double x = margin;
    y_ += row_height;
    for (const FlameGraph::Key& key : legend) {
      const std::string name = cut_to_width(printable(key.meaning), 40);
      const double width = 30 + letter_width * static_cast<double>(display_width(name));
      if (x + width > margin + span) std::tie(x, y_) = std::pair(margin, y_ + row_height);
      svg_ += fmt::format(
          R"(<rect x="{:.0f}" y="{}" width="11" height="11" rx="2" fill="{}"/><text x="{:.0f}" y="{}">{}</text>)"
          "\n",
          x, y_ - 10, key.colour, x + 15, y_, xml_text(name));
      x += width;
    }
  }

  const std::string& svg() const { return svg_; }
  int bottom() const { return y_ + 12; }

 private:
  std::string svg_;
  int y_ = 5;  // of the last baseline
};

Heading heading_of(const FlameGraph& graph, std::size_t drawn) {
  constexpr std::size_t title_columns = 112;  // what fits beside the search box in the title's font
  constexpr auto columns = static_cast<std::size_t>(span / letter_width);
  std::string guide = fmt::format("Callers are above their callees, and width is {}{}.", time_name(graph),
                                  graph.times.size() > 1 ? ", before plus after" : "");
  if (drawn < graph.frames.size()) {
    guide += fmt::format(" {} {} are not drawn.", counted(graph.frames.size() - drawn, "frame"),
                         drawn < most_boxes ? "under 0.02%" : "of the narrowest and deepest");
  }
  Heading heading;
  heading.add_text(graph.title, title_columns, R"(class="title")");
  for (const std::string& caption : graph.captions) heading.add_text(caption, columns, R"(class="caption")");
  heading.add_text(guide, columns, R"(class="caption" id="status")");
  heading.add_legend(graph.legend);
  return heading;
}

std::string box_element(const FlameGraph& graph, const Box& box, std::uint32_t position, int top) {
  const std::string name = cut_long_name(graph.labels[graph.frames[box.frame].label]);
  const FlameGraph::Look look = graph.look_of(box.frame);
  const auto room = static_cast<std::size_t>(std::max(box.width * span - 6, 0.0) / letter_width);
  const double x = margin + box.start * span;
  const int y = top + box.depth * row_height;
  return fmt::format(
      R"(<g class="frame" data-index="{}" data-start="{:.7f}" data-width="{:.7f}" data-depth="{}" data-name="{}"><title>{}: {}</title>)"
      R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="16" fill="{}"/><text x="{:.2f}" y="{}">{}</text></g>)"
      "\n",
      position, box.start, box.width, box.depth, xml_text(name),
      xml_text(look.full_name.empty() ? name : cut_long_name(look.full_name)), xml_text(look.figures), x, y,
      box.width * span, look.colour, x + 3, y + 12, room < 3 ? "" : xml_text(cut_to_width(name, room)));
}

}  // namespace

std::string svg_element(const FlameGraph& graph) {
  const std::vector<double> widths = widths_of(graph);
  const std::vector<Box> boxes = lay_out(graph, widths);
  std::vector<bool> is_drawn(widths.size());
  for (const Box& box : boxes) is_drawn[box.frame] = true;
  const std::vector<std::uint32_t> searched = searched_frames(widths, is_drawn);
  std::vector<std::uint32_t> positions(widths.size());  // among the searched
  for (std::uint32_t position = 0; position < searched.size(); ++position) positions[searched[position]] = position;

  const Heading heading = heading_of(graph, boxes.size());
  std::string body = heading.svg();
  for (const Box& box : boxes) body += box_element(graph, box, positions[box.frame], heading.bottom());
  body += search_data(graph, searched, positions);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" id="flame" width="1200" height="{0}" viewBox="0 0 1200 {0}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="11" fill="#16191d" data-time-name="{1}" data-unit="{2}" data-decimals="{6}" data-unsearched="{3}">
<style>.title{{font:bold 14px sans-serif}} .caption{{fill:#59636e}} .frame{{cursor:pointer}} .frame rect{{stroke:#fff;stroke-width:.4}} .holds rect{{stroke:#b0129f;stroke-width:1.5}} .frame:hover rect{{stroke:#000;stroke-width:1}} .found rect{{fill:#f05be0}} .outer rect{{fill-opacity:.45}} .hidden{{display:none}}</style>
<rect width="1200" height="{0}" fill="#fff"/>
{4}<script><![CDATA[
{5}]]></script>
</svg>
)",
      heading.bottom() + (boxes.back().depth + 1) * row_height + 10, time_name(graph), xml_text(graph.unit),
      widths.size() - searched.size(), body, assets::flame_script, graph.decimals);
}

std::string svg_file(const FlameGraph& graph) {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + svg_element(graph);
}

}  // namespace prof
