#include <fmt/core.h>

#include "core/export/formats.h"
#include "core/report/gprof_names.h"

namespace prof {

Export to_gprof_cc(const Selection& selection) {
  const CallGraph graph = call_graph(selection);
  const std::vector<GprofName> names = gprof_names(selection, graph, true);
  // The titles are VTune's, by which other programs know the format, so they stay for an event too.
  const auto amount = [&](const Cost& cost) { return selection.quantity().amount(cost.value); };
  const int decimals = selection.quantity().is_time() ? 6 : 1;
  std::string text =
      "Index  % CPU Time:Total  CPU Time:Self  CPU Time:Children  Name  Index\n"
      "-----  ----------------  -------------  -----------------  ----  -----\n";
  const auto relative = [&](const Cost& self, const Cost& children, std::size_t entry) {
    text += fmt::format("{:25}{:<14.{}f} {:<18.{}f}   {}  [{}]\n", "", amount(self), decimals, amount(children),
                        decimals, names[entry].in_graph, entry + 1);
  };
  for (std::size_t index = 0; index < graph.entries.size(); ++index) {
    const CallGraph::Entry& entry = graph.entries[index];
    for (const std::size_t arc : entry.callers)
      relative(graph.arcs[arc].self, graph.arcs[arc].children, graph.arcs[arc].caller);
    if (entry.callers.empty() && entry.function) text += fmt::format("{:61}<spontaneous>\n", "");
    text += fmt::format("{:<7}{:<18.2f}{:<14.{}f} {:<18.{}f} {}  [{}]\n", fmt::format("[{}]", index + 1),
                        100 * share(entry.total().value, selection.total().value), amount(entry.self), decimals,
                        amount(entry.children), decimals, names[index].in_graph, index + 1);
    for (const std::size_t member : entry.members)
      relative(graph.entries[member].self, graph.entries[member].children, member);
    for (const std::size_t arc : entry.callees) {
      if (entry.function) relative(graph.arcs[arc].self, graph.arcs[arc].children, graph.arcs[arc].callee);
    }
    text += std::string(70, ' ') + '\n';
  }
  text += "Index  Function\n-----  --------\n";
  for (std::size_t index = 0; index < names.size(); ++index)
    text += fmt::format("{:<7}{}\n", fmt::format("[{}]", index + 1), names[index].in_graph);
  Export result{std::move(text)};
  if (!selection.quantity().is_time())
    result.notes.push_back(
        fmt::format("the format's titles say CPU Time, but the figures are {}", selection.quantity().event));
  return result;
}

}  // namespace prof
