#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <queue>
#include <ranges>

#include "core/base/error.h"
#include "core/query/call_tree.h"
#include "core/report/labels.h"
#include "core/report/view.h"

namespace prof {
namespace {

using Node = CallTree::Node;
using Direction = CallTree::Direction;

constexpr double default_min_percent = 0.5;
constexpr const char* only_child_mark = "\\ ";

// The largest nodes, within the limits.
std::vector<bool> choose_nodes(const CallTree& tree, const ViewOptions& options) {
  const double least = options.min_percent.value_or(options.format == Format::Text ? default_min_percent : 0) / 100;
  const Cost& whole = tree.nodes.front().times.total;
  std::vector<bool> chosen(tree.nodes.size());
  std::priority_queue<std::pair<std::int64_t, std::int64_t>> next;  // of equals, the one made first
  next.emplace();
  for (std::size_t count = 0; !next.empty() && count <= options.limit.value_or(count); ++count) {
    const auto index = static_cast<std::size_t>(-next.top().second);
    next.pop();
    chosen[index] = true;
    for (const std::uint32_t child : tree.nodes[index].children) {
      const Cost& total = tree.nodes[child].times.total;
      if (std::max(share(total.value, whole.value), share(total.waiting_beside, whole.waiting_beside)) >= least)
        next.emplace(total.with_waiting(), -std::int64_t{child});
    }
  }
  return chosen;
}

class TreeText {
 public:
  TreeText(const Selection& selection, const ViewOptions& options, const CallTree& tree, Direction direction)
      : selection_(selection),
        options_(options),
        tree_(tree),
        direction_(direction),
        labels_(selection, options.style.full_names),
        chosen_(choose_nodes(tree, options)),
        is_hot_(tree.nodes.size()),
        has_module_column_(names_any_module()),
        table_(columns(), indent(0, false)) {
    for (const std::uint32_t index : tree.hottest_path()) is_hot_[index] = true;
  }

  std::string render() {
    push_children(0, 0);
    while (!pending_.empty()) {
      const Pending item = pending_.back();
      pending_.pop_back();
      if (item.is_rest) {
        add_rest(item);
      } else {
        push_children(add_chain(item), item.level + 1);
      }
    }
    table_.add_line("");
    table_.add_line(
        fmt::format("* is the hottest path. Each function's {} are indented under it; an only one follows with \\.",
                    direction_ == Direction::TopDown ? "callees" : "callers"));
    if (const auto hidden = static_cast<std::size_t>(std::ranges::count(chosen_, false)) + condensed_; hidden > 0) {
      table_.add_line(fmt::format("{} hidden in small branches and long chains; --min-percent 0 shows all.",
                                  counted(hidden, "row")));
    }
    return table_.render(options_.style);
  }

 private:
  struct Pending {
    std::uint32_t node = 0;
    std::size_t level = 0;
    bool is_rest = false;  // stands for the node's children that were not chosen
  };

  std::vector<TextTable::Column> columns() const {
    std::vector<TextTable::Column> all{{"Total"}, {"Self"}};
    if (selection_.hides_frames()) all.push_back({"External"});
    if (selection_.has_waiting()) all.push_back({"Waiting"});
    if (has_module_column_) all.push_back({"Module", TextTable::Kind::Name});
    all.push_back({"Function", TextTable::Kind::Name});
    return all;
  }

  std::string module_of(const Node& node) const {
    return options_.keys.function ? labels_.module_unless_sole(node.code.module) : labels_.module(node.code.module);
  }

  bool names_any_module() const {
    for (std::size_t index = 0; index < chosen_.size(); ++index) {
      if (chosen_[index] && !module_of(tree_.nodes[index]).empty()) return true;
    }
    return false;
  }

  void push_children(std::uint32_t parent, std::size_t level) {
    const std::vector<std::uint32_t>& children = tree_.nodes[parent].children;
    if (!std::ranges::all_of(children, [&](std::uint32_t child) -> bool { return chosen_[child]; }))
      pending_.push_back({parent, level, true});
    for (const std::uint32_t child : std::views::reverse(children)) {
      if (chosen_[child]) pending_.push_back({child, level});
    }
  }

  // The child that nearly all of a node's time goes on to, if it is the only one shown.
  std::optional<std::uint32_t> only_child(std::uint32_t parent) const {
    const std::vector<std::uint32_t>& children = tree_.nodes[parent].children;
    if (children.empty() || !chosen_[children.front()] ||
        std::any_of(children.begin() + 1, children.end(),
                    [&](std::uint32_t child) -> bool { return chosen_[child]; })) {
      return std::nullopt;
    }
    std::int64_t others = 0;
    for (const std::uint32_t child : children)
      others += child == children.front() ? 0 : tree_.nodes[child].times.total.with_waiting();
    return is_small(others) ? std::optional(children.front()) : std::nullopt;
  }

  bool is_small(std::int64_t with_waiting) const {
    return with_waiting == 0 || 100 * share(with_waiting, selection_.total().with_waiting()) <
                                    options_.min_percent.value_or(default_min_percent);
  }

  // Adds the node and its line of only children, and returns the last.
  std::uint32_t add_chain(const Pending& first) {
    std::vector<std::uint32_t> chain{first.node};
    while (const std::optional<std::uint32_t> next = only_child(chain.back())) chain.push_back(*next);
    constexpr std::size_t kept_at_ends = 3;
    constexpr std::size_t shortest_cut = 4;
    const auto can_hide = [&](std::size_t at) {
      return direction_ != Direction::Callers && options_.min_percent != 0 && at >= kept_at_ends &&
             at + kept_at_ends < chain.size() && is_small(tree_.nodes[chain[at]].times.own().with_waiting());
    };
    for (std::size_t at = 0; at < chain.size(); ++at) {
      std::size_t run = 0;
      while (can_hide(at + run)) ++run;
      if (run >= shortest_cut) {
        add_row({}, "", indent(first.level, false) + only_child_mark, fmt::format("... {} ...", counted(run, "frame")),
                Tone::Dim);
        condensed_ += run;
        at += run;
      }
      const Node& node = tree_.nodes[chain[at]];
      add_row(node.times, module_of(node), indent(first.level, is_hot_[chain[at]]) + (at > 0 ? only_child_mark : ""),
              name_of(node),
              is_hot_[chain[at]]                ? Tone::Hot
              : node.kind == Node::Kind::Callee ? Tone::Dim
                                                : Tone::Plain);
    }
    return chain.back();
  }

  void add_rest(const Pending& item) {
    Times rest;
    std::size_t count = 0;
    for (const std::uint32_t child : tree_.nodes[item.node].children) {
      if (chosen_[child]) continue;
      rest.total += tree_.nodes[child].times.total;
      ++count;
    }
    if (item.node != 0 && count == tree_.nodes[item.node].children.size() && is_small(rest.total.with_waiting()))
      return;
    add_row(rest, "", indent(item.level, false), fmt::format("... {} more", count), Tone::Dim);
  }

  // Deep levels are numbered, so that the names keep their room.
  static std::string indent(std::size_t level, bool is_hot) {
    constexpr std::size_t deepest = 12;
    std::string text = is_hot ? "* " : "  ";
    if (level > deepest) return text + std::string(2 * deepest, ' ') + fmt::format("{:>2}: ", level);
    return text.append(2 * level, ' ');
  }

  std::string name_of(const Node& node) const {
    if (node.kind == Node::Kind::Task) return labels_.task(node.task);
    if (node.kind == Node::Kind::Truncated) return "[truncated]";
    const char* mark = node.kind == Node::Kind::Callee ? " [external]" : node.is_recursive ? " [recursive]" : "";
    return labels_.code(node.code, options_.keys) + mark;
  }

  void add_row(const Times& times, std::string module, std::string indentation, std::string name, Tone tone) {
    const auto blank_or = [](std::int64_t value, std::string cell) { return value == 0 ? "" : std::move(cell); };
    const Quantity& quantity = selection_.quantity();
    std::vector<std::string> cells{
        blank_or(times.total.with_waiting(), share_cell(quantity, times.total.value, selection_.total().value)),
        blank_or(times.self.value, amount_cell(quantity, times.self.value))};
    if (selection_.hides_frames())
      cells.push_back(blank_or(times.external.value, amount_cell(quantity, times.external.value)));
    if (selection_.has_waiting())
      cells.push_back(blank_or(times.total.waiting_beside.count(), seconds_cell(times.total.waiting_beside)));
    if (has_module_column_) cells.push_back(std::move(module));
    cells.push_back(std::move(name));
    table_.add(std::move(cells), tone, std::move(indentation));
  }

  const Selection& selection_;
  const ViewOptions& options_;
  const CallTree& tree_;
  Direction direction_;
  Labels labels_;
  std::vector<bool> chosen_;
  std::vector<bool> is_hot_;
  bool has_module_column_;
  TextTable table_;
  std::vector<Pending> pending_;
  std::size_t condensed_ = 0;
};

// Flat, each row before its children, so that CSV can hold it and no reader has to recurse.
void make_rows(const Selection& selection, const ViewOptions& options, const CallTree& tree,
               const std::vector<bool>& chosen, const std::function<void(const Record&)>& take) {
  constexpr std::array kinds{"code", "external", "task", "truncated"};
  const std::vector<std::uint32_t> hot = tree.hottest_path();
  struct Pending {
    std::uint32_t node;
    std::optional<std::uint64_t> parent;
    std::size_t depth;
  };
  std::vector<Pending> pending;
  const auto push_children = [&](const Node& node, std::optional<std::uint64_t> row, std::size_t depth) {
    for (const std::uint32_t child : std::views::reverse(node.children)) {
      if (chosen[child]) pending.push_back({child, row, depth});
    }
  };
  std::uint64_t rows = 0;
  for (push_children(tree.nodes.front(), std::nullopt, 0); !pending.empty();) {
    const Pending item = pending.back();
    pending.pop_back();
    const Node& node = tree.nodes[item.node];
    Record row{{"id", count_value(rows)},
               {"parent", count_or_null(item.parent)},
               {"depth", count_value(item.depth)},
               {"kind", std::string(kinds[number(node.kind)])}};
    add_task_fields(row, selection, node.task);
    add_code_fields(row, selection, node.code, options.keys);
    add_time_fields(row, selection, node.times);
    row.push_back({"recursive", node.is_recursive});
    row.push_back({"hottest", item.depth < hot.size() && hot[item.depth] == item.node});
    push_children(node, rows++, item.depth + 1);
    take(row);
  }
}

std::string tree_data(const Selection& selection, const ViewOptions& options, const CallTree& tree) {
  constexpr std::size_t piece_size = 1 << 20;
  const std::vector<bool> chosen = choose_nodes(tree, options);
  const RowSource rows = [&](const auto& take) { make_rows(selection, options, tree, chosen, take); };
  std::string text;
  write_data(selection, options.format, rows, std::ranges::count(chosen, false), {}, [&](std::string_view part) {
    text += part;
    if (options.write_start && text.size() >= piece_size) options.write_start(std::exchange(text, {}));
  });
  return text;
}

std::string tree_view(const Selection& selection, ViewOptions options, Direction direction) {
  options.keys.function = options.keys.function || !options.keys.has_code();
  const CallTree tree = call_tree(selection, direction, options.keys);
  if (direction == Direction::Callers &&
      std::ranges::none_of(tree.nodes.begin() + 1, tree.nodes.end(),
                           [](const Node& node) { return node.kind == Node::Kind::Code; })) {
    throw Error(fmt::format("{} is on no stack that the filters show", selection.filter().callers_of),
                "it has no samples, or --no-inline, --just-my-code or --exclude-module charges it to its callers");
  }
  if (options.format != Format::Text) return tree_data(selection, options, tree);
  return heading(selection, options.style) + TreeText(selection, options, tree, direction).render();
}

}  // namespace

std::string top_down_view(const Selection& selection, const ViewOptions& options) {
  return tree_view(selection, options, Direction::TopDown);
}

std::string callers_view(const Selection& selection, const ViewOptions& options) {
  return tree_view(selection, options, Direction::Callers);
}

std::string bottom_up_view(const Selection& selection, const ViewOptions& options) {
  return tree_view(selection, options, Direction::BottomUp);
}

}  // namespace prof
