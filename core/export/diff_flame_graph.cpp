#include "core/export/diff_flame_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/export/flame_graph.h"
#include "core/export/markup.h"

namespace prof {
namespace {

// Red and blue can be told apart with the common kinds of colour blindness. Black text reads on all.
struct Shade {
  double below_percent = 0;
  const char* size = "";
  const char* more = "";
  const char* less = "";
};
constexpr std::array<Shade, 3> shades{{{10, "under 10%", "#ffd0c7", "#c9e2ff"},
                                       {30, "10-30%", "#ffa08f", "#94c5ff"},
                                       {std::numeric_limits<double>::infinity(), "over 30%", "#ff6f59", "#58a6ff"}}};

const char* colour_of(const Change& change) {
  if (!change.is_significant) return neutral_colour;
  const std::optional<double> percent = change.percent();
  const Shade& shade =
      percent ? *std::ranges::upper_bound(shades, std::abs(*percent), {}, &Shade::below_percent) : shades.back();
  return change.after > change.before ? shade.more : shade.less;
}

std::vector<FlameGraph::Key> legend_of(const DiffWording& wording) {
  std::vector<FlameGraph::Key> legend{{neutral_colour, fmt::format("within {}", wording.noise())}};
  for (const Shade& shade : shades) {
    legend.insert(legend.begin(), {shade.less, fmt::format("{} less", shade.size)});
    legend.push_back({shade.more, fmt::format("{} more", shade.size)});
  }
  return legend;
}

// It refers to both arguments, and has no title.
FlameGraph graph_of(const DiffWording& wording, const DiffTree& tree, bool full_names) {
  FlameGraph graph{.legend = legend_of(wording),
                   .measure = wording.diff().measure,
                   .quantity = wording.diff().quantity,
                   .unit = wording.symbol(),
                   .decimals = wording.decimals(),
                   .times = {{}, {}}};
  std::vector<const MatchedFunction*> functions;
  for (const MatchedFunction& function : tree.functions()) functions.push_back(&function);
  std::ranges::move(labels_of(functions, full_names), std::back_inserter(graph.labels));
  for (std::uint32_t index = 0; index < tree.nodes().size(); ++index) {
    const DiffTree::Node& node = tree.nodes()[index];
    graph.add_frame(node.parent, node.function ? std::optional(number(*node.function)) : std::nullopt);
    for (const std::size_t side : {0, 1}) graph.times[side].push_back(wording.scaled(tree.mean_time(index, side)));
  }
  graph.look_of = [&wording, &tree](std::uint32_t frame) {
    const Change change = tree.change_of(frame);
    FlameGraph::Look look{.colour = colour_of(change), .figures = wording.sentence(change)};
    if (const std::optional<MatchId> id = tree.nodes()[frame].function)
      look.full_name = fmt::format("{} in {}", tree.functions()[*id].function, tree.functions()[*id].module);
    return look;
  };
  return graph;
}

std::string html_table(const DiffTable& table) {
  const auto cell = [&](const char* tag, std::size_t column, const std::string& text) {
    const bool is_number = table.columns[column].kind == TextTable::Kind::Number;
    return fmt::format("<{0}{1}>{2}</{0}>", tag, is_number ? " class=\"number\"" : "", xml_text(text));
  };
  std::string html = "<table>\n<tr>";
  for (std::size_t column = 0; column < table.columns.size(); ++column)
    html += cell("th", column, table.columns[column].title);
  html += "</tr>\n";
  for (const DiffTable::Row& row : table.rows) {
    html += row.tone == Tone::Hot ? "<tr class=\"more\">" : row.tone == Tone::Good ? "<tr class=\"less\">" : "<tr>";
    for (std::size_t column = 0; column < row.cells.size(); ++column) html += cell("td", column, row.cells[column]);
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string html_paragraph(const std::string& text) { return text.empty() ? "" : "<p>" + xml_text(text) + "</p>\n"; }

DiffTable runs_table(const DiffWording& wording) {
  DiffTable table{.columns = {{"Side", TextTable::Kind::Text},
                              {wording.diff().quantity.is_time() ? "Time" : "Count"},
                              {"Samples"},
                              {"File", TextTable::Kind::Name}}};
  for (const std::size_t side : {0, 1}) {
    for (const RunTime& run : wording.diff().sides[side].runs) {
      table.rows.push_back({{side_names[side], fmt::format("{} {}", wording.figure(run.amount), wording.symbol()),
                             std::to_string(run.samples), run.name}});
    }
  }
  return table;
}

constexpr const char* page_style = R"(
body { margin: 16px; font: 14px/1.4 system-ui, sans-serif; color: #16191d; background: #fff }
h1 { font-size: 18px } h2 { font-size: 15px } h1, p { overflow-wrap: anywhere }
section { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 2px 8px; text-align: left; vertical-align: top; white-space: nowrap }
th { border-bottom: 1px solid #59636e }
td:last-child { min-width: 20em; white-space: normal; overflow-wrap: anywhere }
.number { text-align: right } .more { background: #ffd0c7 } .less { background: #c9e2ff }
)";

}  // namespace

std::string diff_svg(const DiffWording& wording, const DiffTree& tree, const std::vector<std::string>& doubts,
                     bool full_names) {
  FlameGraph graph = graph_of(wording, tree, full_names);
  graph.title = wording.headline();
  graph.captions = {wording.basis()};
  graph.captions.insert(graph.captions.end(), doubts.begin(), doubts.end());
  return svg_file(graph);
}

std::string diff_html(const DiffWording& wording, const DiffTree& tree, const std::vector<std::string>& doubts,
                      const ViewOptions& options) {
  FlameGraph graph = graph_of(wording, tree, options.style.full_names);
  graph.title = "Change by call stack";
  std::string notes = html_paragraph(wording.basis());
  for (const std::string& doubt : doubts) notes += html_paragraph(doubt);
  const DiffTable functions = wording.table(options.limit, options.style.full_names);
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
{2}<section>
{3}</section>
<h2>Change by function</h2>
{4}<section id="functions">
{5}</section>
{6}<h2>Runs</h2>
<section id="runs">
{7}</section>
</html>
)",
                     xml_text(wording.headline()), page_style, notes, svg_element(graph), html_paragraph(functions.key),
                     html_table(functions), html_paragraph(functions.omission), html_table(runs_table(wording)));
}

}  // namespace prof
