#include "core/query/diff_tree.h"

#include <cmath>
#include <unordered_map>

#include "core/query/call_tree.h"

namespace prof {
namespace {

class TreeMerger {
 public:
  TreeMerger(FunctionMatcher& matcher, std::vector<DiffTree::Node>& nodes) : matcher_(matcher), nodes_(nodes) {}

  void add(const Run& run, std::size_t side) {
    const CallTree tree = call_tree(*run.selection, CallTree::Direction::TopDown);
    std::vector<std::uint32_t> merged(tree.nodes.size());
    std::vector<Cost> totals{tree.nodes.front().times.total};
    for (std::size_t index = 1; index < tree.nodes.size(); ++index) {
      const CallTree::Node& node = tree.nodes[index];
      const std::uint32_t parent = merged[node.parent];
      std::optional<MatchId> function;
      if (node.code.function) function = matcher_.match(*run.selection, *node.code.function);
      // A function that calls its own clone or split part is one frame, as it is in a build that has neither.
      const bool is_own_part = function && nodes_[parent].function == function;
      merged[index] = is_own_part ? parent : child_of(parent, function);
      totals.resize(nodes_.size());
      if (!is_own_part) totals[merged[index]] += node.times.total;
    }
    for (std::size_t index = 0; index < totals.size(); ++index) nodes_[index].total[side].add(run, totals[index]);
  }

 private:
  std::uint32_t child_of(std::uint32_t parent, std::optional<MatchId> function) {
    const std::uint64_t key = std::uint64_t{parent} << 32 | (function ? number(*function) + 1 : 0);
    const auto [entry, is_new] = children_.try_emplace(key, static_cast<std::uint32_t>(nodes_.size()));
    if (is_new) nodes_.push_back({function, parent});
    return entry->second;
  }

  FunctionMatcher& matcher_;
  std::vector<DiffTree::Node>& nodes_;
  std::unordered_map<std::uint64_t, std::uint32_t> children_;
};

}  // namespace

DiffTree::DiffTree(const Sides& sides) : test_(sides) {
  FunctionMatcher matcher(sides);
  TreeMerger merger(matcher, nodes_);
  for (const std::size_t side : {0, 1}) {
    for (const Run& run : sides[side]) {
      if (run.selection) merger.add(run, side);
    }
  }
  functions_ = matcher.matched();
  // A node that has all its parent's time is no new test, so deep stacks do not use up the family's alpha.
  for (std::uint32_t node = 1; node < nodes_.size(); ++node) {
    const std::uint32_t parent = nodes_[node].parent;
    const bool is_new_test = nodes_[node].total != nodes_[parent].total;
    tested_as_.push_back(is_new_test ? node : tested_as_[parent]);
    if (is_new_test) all_parts_ += part_of(node);
  }
}

// Like the totals of functions, nodes share their alpha by the square of their size.
double DiffTree::part_of(std::uint32_t node) const { return std::pow(test_.size_of(nodes_[node].total), 2); }

Change DiffTree::change_of(std::uint32_t node) const {
  const Tallies& total = nodes_[node].total;
  return tested_as_[node] == 0 ? test_.judge_selection(total)
                               : test_.judge(total, family_alpha * part_of(node) / all_parts_);
}

}  // namespace prof
