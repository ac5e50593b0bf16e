#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/export/flame_graph.h"
#include "core/export/formats.h"
#include "core/export/markup.h"
#include "core/query/call_tree.h"
#include "core/query/health.h"
#include "core/query/module_owner.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

// The user's own modules first, and then by their widest frame.
std::vector<ModuleId> legend_modules(const Profile& profile, const CallTree& tree) {
  std::map<ModuleId, std::int64_t> widest;
  std::vector<ModuleId> modules;
  for (const CallTree::Node& node : tree.nodes) {
    if (!node.code.module) continue;
    const auto [entry, is_new] = widest.try_emplace(*node.code.module);
    if (is_new) modules.push_back(*node.code.module);
    entry->second = std::max(entry->second, node.times.total.value);
  }
  std::ranges::stable_sort(modules, {}, [&](ModuleId id) {
    return std::pair(!is_users_own(profile.modules[id], profile.info), -widest[id]);
  });
  modules.resize(std::min<std::size_t>(modules.size(), 16));
  return modules;
}

}  // namespace

Export to_svg(const Selection& selection) {
  const CallTree tree = call_tree(selection, CallTree::Direction::TopDown);
  const Labels labels(selection, false);
  const Table<ModuleId, std::string> colours = module_colours(selection.profile());

  const Quantity& quantity = selection.quantity();
  FlameGraph graph{.title = headline(selection, TargetName::Cut),
                   .measure = selection.filter().measure.value_or(Measure::Running),
                   .quantity = quantity,
                   .unit = std::string(quantity.unit()),
                   .decimals = quantity.is_time() ? 3 : 0,
                   .times = {{}}};
  if (!quantity.is_time()) {
    for (const std::string& note : filter_notes(selection)) graph.captions.push_back("Note: " + note);
  }
  for (const ModuleId id : legend_modules(selection.profile(), tree))
    graph.legend.push_back({colours[id], labels.module(id)});
  for (const FunctionId id : selection.functions().ids()) graph.labels.push_back(labels.function(id));
  for (const CallTree::Node& node : tree.nodes) {
    graph.add_frame(node.parent, node.code.function ? std::optional(number(*node.code.function)) : std::nullopt);
    graph.times.front().push_back(quantity.amount(node.times.total.value));
  }
  const char* kind = graph.measure == Measure::Waiting ? " waiting"
                     : graph.measure == Measure::Both  ? " running and waiting"
                                                       : "";
  graph.look_of = [&](std::uint32_t frame) {
    const CallTree::Node& node = tree.nodes[frame];
    FlameGraph::Look look{node.code.module ? colours[*node.code.module] : neutral_colour,
                          fmt::format("{}{} ({:.2f}%), self {}", quantity.text(node.times.total.value), kind,
                                      100 * share(node.times.total.value, selection.total().value),
                                      quantity.text(node.times.self.value))};
    if (const std::optional<FunctionId> id = node.code.function)
      look.full_name = fmt::format("{} in {}", selection.functions()[*id].name, labels.module(node.code.module));
    return look;
  };
  return {svg_file(graph)};
}

}  // namespace prof
