#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/export/assets.h"
#include "core/export/formats.h"
#include "core/export/markup.h"
#include "core/query/call_tree.h"
#include "core/query/module_owner.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

// flame.js has these too.
constexpr double margin = 10;
constexpr double span = 1180;
constexpr double letter_width = 6.7;
constexpr int row_height = 17;
constexpr double narrowest = 0.0002;        // of the whole
constexpr std::size_t most_boxes = 20'000;  // about 8 MB, which a browser still zooms in
constexpr std::size_t longest_name = 500;

struct Box {
  std::uint32_t node = 0;
  int depth = 0;
  double start = 0;  // as shares of the whole
  double width = 0;
};

// By depth. If there are too many, the widest are kept, and of those that are as wide, the outermost.
std::vector<Box> lay_out(const CallTree& tree) {
  std::vector<Box> boxes{{0, 0, 0, 1}};
  for (std::size_t index = 0; index < boxes.size(); ++index) {
    Box next{0, boxes[index].depth + 1, boxes[index].start};
    for (const std::uint32_t child : tree.nodes[boxes[index].node].children) {
      next.node = child;
      next.width = share(tree.nodes[child].times.total.value, tree.nodes.front().times.total.value);
      if (next.width >= narrowest) boxes.push_back(next);
      next.start += next.width;
    }
  }
  if (boxes.size() <= most_boxes) return boxes;
  std::ranges::stable_sort(boxes, std::greater(), &Box::width);
  boxes.resize(most_boxes);
  std::ranges::stable_sort(boxes, {}, &Box::depth);
  return boxes;
}

// Returns the height at which it ends.
int add_legend(std::string& svg, const Selection& selection, const CallTree& tree, const Labels& labels,
               const Table<ModuleId, std::string>& colours) {
  std::map<ModuleId, std::int64_t> widest;
  for (const CallTree::Node& node : tree.nodes) {
    if (node.code.module) widest[*node.code.module] = std::max(widest[*node.code.module], node.times.total.value);
  }
  std::vector<std::pair<ModuleId, std::int64_t>> modules(widest.begin(), widest.end());
  std::ranges::stable_sort(modules, {}, [&](const auto& entry) {
    return std::pair(!is_users_own(selection.profile().modules[entry.first], selection.profile().info), -entry.second);
  });
  modules.resize(std::min<std::size_t>(modules.size(), 16));
  double x = margin;
  int y = 52;
  for (const auto& entry : modules) {
    const std::string name = cut_to_width(printable(labels.module(entry.first)), 40);
    const double width = 30 + letter_width * static_cast<double>(display_width(name));
    if (x + width > margin + span) std::tie(x, y) = std::pair(margin, y + row_height);
    svg += fmt::format(
        R"(<rect x="{:.0f}" y="{}" width="11" height="11" rx="2" fill="{}"/><text x="{:.0f}" y="{}">{}</text>)"
        "\n",
        x, y, colours[entry.first], x + 15, y + 10, xml_text(name));
    x += width;
  }
  return y + row_height;
}

}  // namespace

Export to_svg(const Selection& selection) {
  const CallTree tree = call_tree(selection, CallTree::Direction::TopDown);
  const Labels labels(selection, false);
  const Table<ModuleId, std::string> colours = module_colours(selection.profile());
  const std::vector<Box> boxes = lay_out(tree);
  const std::size_t left_out = tree.nodes.size() - boxes.size();
  const std::string omission =
      left_out == 0 ? ""
                    : fmt::format(" {} {} are not drawn.", counted(left_out, "frame"),
                                  boxes.size() < most_boxes ? "under 0.02%" : "of the narrowest and deepest");

  constexpr std::size_t title_columns = 112;  // what fits across the picture in the title's font
  const std::string title = cut_to_width(printable(headline(selection, TargetName::Cut)), title_columns);
  std::string body =
      fmt::format(R"(<text class="title" x="10" y="22">{}</text>)"
                  "\n"
                  R"(<text id="status" x="10" y="41">Callers are above their callees, and width is time.{}</text>)"
                  "\n",
                  xml_text(title), omission);
  const int top = add_legend(body, selection, tree, labels, colours) + 6;
  for (const Box& box : boxes) {
    const CallTree::Node& node = tree.nodes[box.node];
    const std::string name = printable(box.node == 0        ? "all"
                                       : node.code.function ? labels.function(*node.code.function)
                                                            : "[truncated]");
    const std::string full =
        node.code.function
            ? fmt::format("{} in {}", selection.functions()[*node.code.function].name, labels.module(node.code.module))
            : name;
    const auto room = static_cast<std::size_t>(std::max(box.width * span - 6, 0.0) / letter_width);
    const int y = top + box.depth * row_height;
    body += fmt::format(
        R"(<g class="frame" data-start="{:.7f}" data-width="{:.7f}" data-depth="{}" data-name="{}"><title>{}: {:.3f} s ({:.2f}%), self {:.3f} s</title>)"
        R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="16" fill="{}"/><text x="{:.2f}" y="{}">{}</text></g>)"
        "\n",
        box.start, box.width, box.depth, xml_text(cut_to_width(name, longest_name)),
        xml_text(cut_to_width(full, longest_name)), node.times.total.seconds(), 100 * box.width,
        node.times.self.seconds(), margin + box.start * span, y, box.width * span,
        node.code.module ? colours[*node.code.module] : neutral_colour, margin + box.start * span + 3, y + 12,
        room < 3 ? "" : xml_text(cut_to_width(name, room)));
  }
  return {fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="{0}" viewBox="0 0 1200 {0}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="11" fill="#16191d">
<style>.title{{font:bold 14px sans-serif}} #status{{fill:#59636e}} .frame{{cursor:pointer}} .frame rect{{stroke:#fff;stroke-width:.4}} .frame:hover rect{{stroke:#000;stroke-width:1}} .found rect{{fill:#f05be0}} .outer{{opacity:.55}} .hidden{{display:none}}</style>
<rect width="1200" height="{0}" fill="#fff"/>
{1}<script><![CDATA[
{2}]]></script>
</svg>
)",
                      top + (boxes.back().depth + 1) * row_height + 10, body, assets::flame_script)};
}

}  // namespace prof
