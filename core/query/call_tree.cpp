#include "core/query/call_tree.h"

#include <algorithm>
#include <unordered_map>

#include "core/query/short_recursions.h"

namespace prof {
namespace {

using Direction = CallTree::Direction;
using Kind = CallTree::Node::Kind;

struct Link {
  CodeGroupId group{};
  bool is_recursive = false;
};

// Adds a link, and drops the end of the chain if that now repeats what is before it.
void push_folding(std::vector<Link>& chain, CodeGroupId group, bool marks_recursion) {
  chain.push_back({group});
  for (std::size_t length = 1; length <= std::min(longest_folded_cycle, chain.size() / 2); ++length) {
    const auto second = chain.end() - static_cast<std::ptrdiff_t>(length);
    if (second[-1].group != group) continue;
    const auto first = second - static_cast<std::ptrdiff_t>(length);
    if (!std::equal(first, second, second, [](Link left, Link right) { return left.group == right.group; })) continue;
    first->is_recursive = marks_recursion;
    chain.erase(second, chain.end());
    return;
  }
}

class TreeBuilder {
 public:
  TreeBuilder(const Selection& selection, Direction direction, GroupKeys keys)
      : selection_(selection), direction_(direction), grouping_(selection, keys) {
    tree_.nodes.reserve(selection.profile().stacks.size());
    tree_.nodes.emplace_back();
  }

  void add(const StackTotal& stack_total, const Path& path) {
    at_ = 0;
    cost_ = stack_total.cost;
    tree_.nodes[0].times.total += cost_;
    if (grouping_.keys().has_task()) {
      const TaskGroupId task = grouping_.group_of(stack_total.thread);
      enter(Kind::Task, number(task)).task = grouping_[task];
    }
    if (direction_ == Direction::TopDown) return add_downward(path);
    if (direction_ == Direction::BottomUp) return add_upward(path, path.steps.size());

    // A name can mean several functions. Each starts at its innermost call, and a group starts only once.
    const std::uint32_t top = at_;
    std::vector<CodeGroupId> started;
    for (std::size_t end = path.steps.size(); end > 0; --end) {
      const Step& step = path.steps[end - 1];
      const CodeGroupId group = grouping_.group_of(step.place);
      if (!selection_.resolved().callees[step.function] || std::ranges::count(started, group) > 0) continue;
      started.push_back(group);
      at_ = top;
      add_upward(path, end);
    }
  }

  CallTree finish() && {
    for (CallTree::Node& node : tree_.nodes) {
      if (node.children.size() < 2) continue;
      std::ranges::stable_sort(node.children, std::greater(),
                               [&](std::uint32_t child) { return tree_.nodes[child].times.total.with_waiting(); });
    }
    return std::move(tree_);
  }

 private:
  void fold(std::span<const Step> steps) {
    chain_.clear();
    for (const Step& step : steps) push_folding(chain_, grouping_.group_of(step.place), grouping_.keys().function);
  }

  void charge_own(const Path& path) {
    Times& times = tree_.nodes[at_].times;
    (path.is_external ? times.external : times.self) += cost_;
  }

  // From the last of the path's first so many steps.
  void add_upward(const Path& path, std::size_t steps) {
    fold(std::span(path.steps).first(steps));
    enter(chain_.back());
    if (steps == path.steps.size()) charge_own(path);
    std::for_each(chain_.rbegin() + 1, chain_.rend(), [&](Link link) { enter(link); });
    if (path.is_truncated) enter(Kind::Truncated, 0);
  }

  void add_downward(const Path& path) {
    fold(path.steps);
    // With --module, the tree starts at the module's entry points whatever called them.
    if (path.is_truncated && !selection_.hides_other_modules()) enter(Kind::Truncated, 0);
    for (const Link link : chain_) enter(link);
    charge_own(path);
    for (const Step& callee : path.callees) {
      const CodeGroupId group = grouping_.group_of(callee.place);
      enter(Kind::Callee, number(group)).code = grouping_[group];
    }
  }

  CallTree::Node& enter(Link link) {
    CallTree::Node& node = enter(Kind::Code, number(link.group));
    node.code = grouping_[link.group];
    node.is_recursive = node.is_recursive || link.is_recursive;
    return node;
  }

  CallTree::Node& enter(Kind kind, std::uint32_t group) {
    const std::uint32_t key = group << 2 | number(kind);
    const std::uint32_t child = find_child(key);
    if (child == tree_.nodes.size()) {
      tree_.nodes[at_].children.push_back(child);
      tree_.nodes.push_back({.kind = kind, .parent = at_});
      keys_.push_back(key);
    }
    at_ = child;
    tree_.nodes[at_].times.total += cost_;
    return tree_.nodes[at_];
  }

  // The next node's number if there is none yet. Most nodes have so few children that they need no hashing.
  std::uint32_t find_child(std::uint32_t key) {
    constexpr std::size_t few = 8;
    const auto next = static_cast<std::uint32_t>(tree_.nodes.size());
    const std::vector<std::uint32_t>& children = tree_.nodes[at_].children;
    for (std::size_t index = 0; index < std::min(children.size(), few); ++index) {
      if (keys_[children[index]] == key) return children[index];
    }
    return children.size() < few ? next
                                 : later_children_.try_emplace(std::uint64_t{at_} << 32 | key, next).first->second;
  }

  const Selection& selection_;
  Direction direction_;
  Grouping grouping_;
  CallTree tree_;
  std::vector<std::uint32_t> keys_{0};  // of each node, among its parent's children
  std::unordered_map<std::uint64_t, std::uint32_t> later_children_;
  std::vector<Link> chain_;
  std::uint32_t at_ = 0;
  Cost cost_;
};

}  // namespace

std::vector<std::uint32_t> CallTree::hottest_path() const {
  std::vector<std::uint32_t> path;
  for (const Node* node = &nodes.front(); !node->children.empty(); node = &nodes[path.back()]) {
    const std::int64_t next = nodes[node->children.front()].times.total.with_waiting();
    const bool mostly_stays =
        node->times.self.with_waiting() > next && node->times.self.with_waiting() < node->times.total.with_waiting();
    if (!path.empty() && (mostly_stays || next < nodes.front().times.total.with_waiting() / 20)) break;
    path.push_back(node->children.front());
  }
  return path;
}

CallTree call_tree(const Selection& selection, CallTree::Direction direction, GroupKeys keys) {
  keys.function = keys.function || !keys.has_code();
  TreeBuilder builder(selection, direction, keys);
  selection.for_each_path(Recursion::WithoutRepeats,
                          [&](const StackTotal& stack_total, const Path& path) { builder.add(stack_total, path); });
  return std::move(builder).finish();
}

}  // namespace prof
