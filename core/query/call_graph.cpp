#include "core/query/call_graph.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "core/query/call_counts.h"
#include "core/query/hotspots.h"

namespace prof {
namespace {

constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

// Kosaraju's two searches, without recursion. Each entry gets the position of one entry of its component.
std::vector<std::size_t> strong_components(const CallGraph& graph) {
  std::vector<std::size_t> finished;
  std::vector<std::size_t> next_arc(graph.entries.size(), none);
  for (std::size_t root = 0; root < graph.entries.size(); ++root) {
    if (next_arc[root] != none) continue;
    next_arc[root] = 0;
    for (std::vector<std::size_t> path{root}; !path.empty();) {
      const std::vector<std::size_t>& callees = graph.entries[path.back()].callees;
      if (next_arc[path.back()] == callees.size()) {
        finished.push_back(path.back());
        path.pop_back();
      } else if (const std::size_t callee = graph.arcs[callees[next_arc[path.back()]++]].callee;
                 next_arc[callee] == none) {
        next_arc[callee] = 0;
        path.push_back(callee);
      }
    }
  }
  std::vector<std::size_t> component(graph.entries.size(), none);
  for (const std::size_t root : std::views::reverse(finished)) {
    for (std::vector<std::size_t> pending{root}; !pending.empty();) {
      const std::size_t entry = pending.back();
      pending.pop_back();
      if (component[entry] != none) continue;
      component[entry] = root;
      for (const std::size_t arc : graph.entries[entry].callers) pending.push_back(graph.arcs[arc].caller);
    }
  }
  return component;
}

class GraphBuilder {
 public:
  explicit GraphBuilder(const Selection& selection)
      : selection_(selection), entry_of_(selection.functions().size(), none) {}

  CallGraph build(bool all_functions) && {
    for_each_chain([&](const StackTotal& stack_total) { add_functions(stack_total); });
    std::vector<Hotspot> functions;
    if (all_functions) add_unsampled_functions(selection_, functions);
    for (const Hotspot& row : functions) entry(*row.code.function);
    add_calls();
    if (add_cycles()) for_each_chain([&](const StackTotal& stack_total) { add_to_cycles(stack_total); });
    sort();
    return std::move(graph_);
  }

 private:
  template <class Visit>
  void for_each_chain(const Visit& visit) {
    const Functions& functions = selection_.functions();
    selection_.for_each_path(Recursion::WithoutKnownCalls, [&](const StackTotal& stack_total, const Path& path) {
      chain_.clear();
      for (const Step& step : path.steps) chain_.push_back(entry(step.function));
      for (const Step& step : path.callees) chain_.push_back(entry(step.function));
      if (path.is_external && path.callees.empty()) chain_.push_back(entry(functions[functions.excluded()].function));
      ++visits_;
      visit(stack_total);
    });
  }

  std::size_t entry(FunctionId function) {
    if (entry_of_[function] == none) {
      const std::optional<ModuleId> module = selection_.functions()[function].module;
      entry_of_[function] = graph_.entries.size();
      graph_.entries.push_back({function, !module || !selection_.shows(*module)});
    }
    return entry_of_[function];
  }

  std::size_t arc(std::size_t caller, std::size_t callee) {
    const auto [known, is_new] = arc_of_.try_emplace(std::uint64_t{caller} << 32 | callee, graph_.arcs.size());
    if (is_new) {
      graph_.arcs.push_back({caller, callee});
      // A cycle as a whole is no function's caller or callee.
      if (graph_.entries[callee].function) graph_.entries[caller].callees.push_back(known->second);
      if (graph_.entries[caller].function) graph_.entries[callee].callers.push_back(known->second);
    }
    return known->second;
  }

  template <class Item>
  void charge(std::vector<Item>& items, std::vector<std::uint64_t>& stamps, std::size_t index, bool is_self,
              const Cost& cost) {
    stamps.resize(items.size());
    if (std::exchange(stamps[index], visits_) != visits_) (is_self ? items[index].self : items[index].children) += cost;
  }

  void add_functions(const StackTotal& stack_total) {
    for (std::size_t at = 0; at < chain_.size(); ++at) {
      const bool is_self = chain_[at] == chain_.back();
      charge(graph_.entries, entry_stamps_, chain_[at], is_self, stack_total.cost);
      if (at > 0) charge(graph_.arcs, arc_stamps_, arc(chain_[at - 1], chain_[at]), is_self, stack_total.cost);
    }
  }

  void add_calls() {
    const MeasuredCalls& measured = selection_.calls();
    for (const auto& probed : measured.functions()) {
      const std::optional<std::uint64_t> calls = measured.calls(probed.first);
      if (calls.value_or(0) == 0 && entry_of_[probed.first] == none) continue;
      const std::size_t index = entry(probed.first);
      graph_.entries[index].calls = calls;
      graph_.entries[index].are_calls_complete = measured.is_complete(probed.first);
    }
    for (const auto& [ends, calls] : measured.arcs()) {
      const std::size_t caller = entry(ends.first);
      graph_.arcs[arc(caller, entry(ends.second))].calls = calls;
    }
  }

  bool add_cycles() {
    const std::vector<std::size_t> component = strong_components(graph_);
    std::vector<std::vector<std::size_t>> members(component.size());
    for (std::size_t index = 0; index < component.size(); ++index) members[component[index]].push_back(index);
    cycle_of_.assign(component.size(), none);
    for (std::vector<std::size_t>& group : members) {
      if (group.size() < 2) continue;
      for (const std::size_t member : group) cycle_of_[member] = graph_.entries.size();
      graph_.entries.push_back({.members = std::move(group)});
    }
    return graph_.entries.size() > component.size();
  }

  // A stack passes through a cycle in one piece.
  void add_to_cycles(const StackTotal& stack_total) {
    for (std::size_t at = 0; at < chain_.size(); ++at) {
      const std::size_t cycle = cycle_of_[chain_[at]];
      if (cycle == none) continue;
      const bool is_self = cycle_of_[chain_.back()] == cycle;
      charge(graph_.entries, entry_stamps_, cycle, is_self, stack_total.cost);
      if (at > 0 && cycle_of_[chain_[at - 1]] != cycle)
        charge(graph_.arcs, arc_stamps_, arc(chain_[at - 1], cycle), is_self, stack_total.cost);
      if (at + 1 < chain_.size() && cycle_of_[chain_[at + 1]] != cycle) {
        charge(graph_.arcs, arc_stamps_, arc(cycle, chain_[at + 1]), chain_[at + 1] == chain_.back(), stack_total.cost);
      }
    }
  }

  void sort() {
    std::vector<std::size_t> order(graph_.entries.size());
    std::iota(order.begin(), order.end(), 0);
    // Of equals, a cycle comes before its members, and a caller before its callee.
    std::ranges::stable_sort(order, {}, [&](std::size_t index) {
      const CallGraph::Entry& item = graph_.entries[index];
      return std::tuple(-item.total().value, item.function.has_value(), item.self.value);
    });
    std::vector<std::size_t> position(order.size());
    std::vector<CallGraph::Entry> sorted;
    for (const std::size_t index : order) {
      position[index] = sorted.size();
      sorted.push_back(std::move(graph_.entries[index]));
    }
    for (CallGraph::Arc& item : graph_.arcs) {
      item.caller = position[item.caller];
      item.callee = position[item.callee];
    }
    const auto time_of = [&](std::size_t index) { return graph_.arcs[index].total().value; };
    std::size_t cycles = 0;
    for (CallGraph::Entry& item : sorted) {
      if (!item.function) item.cycle = ++cycles;
      for (std::size_t& member : item.members) sorted[member = position[member]].cycle = item.cycle;
      std::ranges::sort(item.members);
      std::ranges::stable_sort(item.callers, {}, time_of);
      std::ranges::stable_sort(item.callees, std::greater(), time_of);
    }
    graph_.entries = std::move(sorted);
  }

  const Selection& selection_;
  CallGraph graph_;
  Table<FunctionId, std::size_t> entry_of_;
  std::unordered_map<std::uint64_t, std::size_t> arc_of_;
  std::vector<std::size_t> cycle_of_;
  std::vector<std::size_t> chain_;
  std::uint64_t visits_ = 0;
  std::vector<std::uint64_t> entry_stamps_;
  std::vector<std::uint64_t> arc_stamps_;
};

}  // namespace

CallGraph call_graph(const Selection& selection, bool all_functions) {
  return GraphBuilder(selection).build(all_functions);
}

}  // namespace prof
