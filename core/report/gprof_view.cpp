#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/query/per_call.h"
#include "core/report/gprof_names.h"
#include "core/report/view.h"

namespace prof {
namespace {

using Entry = CallGraph::Entry;
using Arc = CallGraph::Arc;

std::vector<std::size_t> positions(std::size_t count) {
  std::vector<std::size_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

class GprofText {
 public:
  GprofText(const Selection& selection, const ViewOptions& options, const CallGraph& graph)
      : selection_(selection),
        graph_(graph),
        names_(gprof_names(selection, graph, options.style.full_names)),
        shown_(std::min(graph.entries.size(), options.limit.value_or(graph.entries.size()))) {}

  std::string render() {
    flat_profile();
    text_ +=
        "\f\n\t\t\tCall graph\n\n\ngranularity: times come from whole stacks; calls are shown only where they were "
        "counted\n\n";
    text_ += "index % time    self  children    called     name\n";
    for (std::size_t index = 0; index < shown_; ++index) graph_entry(index);
    if (shown_ < graph_.entries.size())
      text_ += fmt::format("--limit left out {} more entries\n", graph_.entries.size() - shown_);
    name_index();
    return std::move(text_);
  }

 private:
  double percent(const Cost& cost) const { return 100 * share(cost.value, selection_.total().value); }
  double amount(const Cost& cost) const { return selection_.quantity().amount(cost.value); }
  // Readers of this layout expect a decimal point, even in a count.
  std::string figure(const Cost& cost) const {
    return fmt::format("{:.{}f}", amount(cost), selection_.quantity().is_time() ? 3 : 1);
  }

  void flat_profile() {
    std::vector<std::size_t> order = positions(graph_.entries.size());
    std::erase_if(order, [&](std::size_t index) { return !graph_.entries[index].function; });
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t index) { return graph_.entries[index].self.value; });
    const std::size_t left_out = order.size() - std::min(order.size(), shown_);
    order.resize(order.size() - left_out);

    const Table<FunctionId, Times> counted_times = times_while_counted(selection_);
    double longest_call = 0;
    for (const Entry& entry : graph_.entries) {
      if (entry.calls > 0 && entry.function)
        longest_call =
            std::max(longest_call, amount(counted_times[*entry.function].total) / static_cast<double>(*entry.calls));
    }
    const Quantity& quantity = selection_.quantity();
    const auto [scale, unit] = !quantity.is_time()                         ? std::pair(1.0, "ev")
                               : longest_call >= 1                         ? std::pair(1.0, " s")
                               : longest_call >= 1e-3 || longest_call == 0 ? std::pair(1e3, "ms")
                               : longest_call >= 1e-6                      ? std::pair(1e6, "us")
                                                                           : std::pair(1e9, "ns");
    const Cost& whole = selection_.total();
    text_ += fmt::format(
        "Flat profile:\n\nEach sample counts as {} {}.\n",
        fmt::format(fmt::runtime(quantity.is_time() ? "{:.3g}" : "{:.1f}"),
                    quantity.amount(whole.sampled()) / static_cast<double>(std::max<std::uint64_t>(whole.samples, 1))),
        quantity.is_time() ? "seconds" : quantity.event);
    text_ += fmt::format(
        "  %   cumulative   self              self     total\n time {1:>9} {1:>9}    calls  {0}/call  {0}/call  "
        "name\n",
        unit, quantity.is_time() ? "seconds" : "events");
    Cost so_far;
    for (const std::size_t index : order) {
      const Entry& entry = graph_.entries[index];
      so_far += entry.self;
      std::string calls = entry.calls ? fmt::format("{:8}", *entry.calls) : "";
      if (entry.calls > 0) {
        const double each = scale / static_cast<double>(*entry.calls);
        const Times& times = counted_times[*entry.function];
        calls += fmt::format(" {:8.2f} {:8.2f}", amount(times.self) * each, amount(times.total) * each);
      }
      text_ += fmt::format("{:6.2f} {:>9} {:>8} {:<26}  {}\n", percent(entry.self), figure(so_far), figure(entry.self),
                           calls, names_[index].flat + (entry.are_calls_complete ? "" : " [calls incomplete]"));
    }
    if (left_out > 0) text_ += fmt::format("--limit left out {}\n", counted(left_out, "more function"));
  }

  void relative(const Cost* self, const Cost* children, const std::string& called, std::size_t entry) {
    const std::string times = self ? fmt::format("{:>7} {:>7}", figure(*self), figure(*children)) : "";
    text_ += fmt::format("{:13}{:15} {:<15}     {} [{}]\n", "", times, called, names_[entry].in_graph, entry + 1);
  }

  void arc_line(const Arc& arc, std::size_t other) {
    const std::optional<std::uint64_t> all_calls = graph_.entries[arc.callee].calls;
    std::string called = arc.calls ? fmt::format("{:7}", *arc.calls) : "";
    if (arc.calls && all_calls && arc.caller != arc.callee) called += fmt::format("/{}", *all_calls);
    // A function's time in its calls to itself is already its own.
    relative(arc.caller == arc.callee ? nullptr : &arc.self, &arc.children, called, other);
  }

  void graph_entry(std::size_t index) {
    const Entry& entry = graph_.entries[index];
    for (const std::size_t arc : entry.callers) arc_line(graph_.arcs[arc], graph_.arcs[arc].caller);
    if (entry.callers.empty()) text_ += fmt::format("{:49}<spontaneous>\n", "");
    text_ += fmt::format("{:<6} {:5.1f} {:>7} {:>7} {:<15} {} [{}]\n", fmt::format("[{}]", index + 1),
                         percent(entry.total()), figure(entry.self), figure(entry.children),
                         entry.calls ? fmt::format("{:7}", *entry.calls) : "", names_[index].in_graph, index + 1);
    for (const std::size_t member : entry.members) {
      const Entry& part = graph_.entries[member];
      relative(&part.self, &part.children, part.calls ? fmt::format("{:7}", *part.calls) : "", member);
    }
    for (const std::size_t arc : entry.callees) arc_line(graph_.arcs[arc], graph_.arcs[arc].callee);
    text_ += "-----------------------------------------------\n";
  }

  void name_index() {
    std::vector<std::size_t> order = positions(shown_);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t index) -> const std::string& { return names_[index].in_graph; });
    text_ += "\f\nIndex by function name\n\n";
    for (const std::size_t index : order)
      text_ += fmt::format("{:>7} {}\n", fmt::format("[{}]", index + 1), names_[index].in_graph);
  }

  const Selection& selection_;
  const CallGraph& graph_;
  std::vector<GprofName> names_;
  std::size_t shown_;
  std::string text_;
};

Record arc_record(const Selection& selection, const CallGraph& graph, const Arc& arc, std::size_t other) {
  const std::optional<FunctionId> function = graph.entries[other].function;
  Record record{{"index", count_value(other + 1)},
                {"function", function ? Value(selection.functions()[*function].name) : Value()}};
  add_amount(record, selection, "self_seconds", "self_events", arc.self.value);
  add_amount(record, selection, "children_seconds", "children_events", arc.children.value);
  record.push_back({"calls", count_or_null(arc.calls)});
  return record;
}

std::string gprof_data(const Selection& selection, const ViewOptions& options, const CallGraph& graph) {
  const std::size_t shown = std::min(graph.entries.size(), options.limit.value_or(graph.entries.size()));
  std::vector<Record> rows;
  for (std::size_t index = 0; index < shown; ++index) {
    const Entry& entry = graph.entries[index];
    Record row{{"index", count_value(index + 1)},
               {"kind", std::string(!entry.function     ? "cycle"
                                    : entry.is_external ? "external"
                                                        : "function")}};
    add_code_fields(row, selection,
                    {entry.function, entry.function ? selection.functions()[*entry.function].module : std::nullopt},
                    by_function);
    row.push_back({"cycle", entry.cycle ? count_value(entry.cycle) : Value()});
    add_amount(row, selection, "self_seconds", "self_events", entry.self.value);
    add_amount(row, selection, "children_seconds", "children_events", entry.children.value);
    add_amount(row, selection, "total_seconds", "total_events", entry.total().value);
    row.insert(row.end(), {{"calls", count_or_null(entry.calls)},
                           {"calls_complete", entry.calls ? Value(entry.are_calls_complete) : Value()}});
    std::vector<Record> callers;
    std::vector<Record> callees;
    callers.reserve(entry.callers.size());
    callees.reserve(entry.callees.size());
    for (const std::size_t arc : entry.callers)
      callers.push_back(arc_record(selection, graph, graph.arcs[arc], graph.arcs[arc].caller));
    for (const std::size_t arc : entry.callees)
      callees.push_back(arc_record(selection, graph, graph.arcs[arc], graph.arcs[arc].callee));
    if (options.format == Format::Json) {
      row.insert(row.end(), {{"callers", std::move(callers)}, {"callees", std::move(callees)}});
      rows.push_back(std::move(row));
      continue;
    }
    // CSV has a line for each entry, and then one for each of its callers.
    row.push_back({"caller_index"});
    rows.push_back(std::move(row));
    for (Record& caller : callers) {
      caller.front().name = "caller_index";
      caller.insert(caller.begin(), {{"index", count_value(index + 1)}, {"kind", std::string("caller")}});
      rows.push_back(std::move(caller));
    }
  }
  return data_of(selection, options.format, rows, graph.entries.size() - shown);
}

}  // namespace

std::string gprof_view(const Selection& selection, const ViewOptions& options) {
  const CallGraph graph = call_graph(selection, options.all_functions);
  return options.format == Format::Text ? GprofText(selection, options, graph).render()
                                        : gprof_data(selection, options, graph);
}

}  // namespace prof
