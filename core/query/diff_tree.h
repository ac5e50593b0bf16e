#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/query/change.h"
#include "core/query/function_matcher.h"

namespace prof {

// The top-down call trees of all the runs, laid over one another.
class DiffTree {
 public:
  struct Node {
    std::optional<MatchId> function;  // nothing for the root, and for the callers that cut stacks lack
    std::uint32_t parent = 0;
    Tallies total;
  };

  explicit DiffTree(const Sides& sides);

  // The first is the root, and a parent comes before its children.
  const std::vector<Node>& nodes() const { return nodes_; }
  const Table<MatchId, MatchedFunction>& functions() const { return functions_; }

  double mean_time(std::uint32_t node, std::size_t side) const { return test_.observe(nodes_[node].total, side).mean; }
  // Of the node's total time. The root's is the selection's, and all the other tests are one family.
  Change change_of(std::uint32_t node) const;

 private:
  double part_of(std::uint32_t node) const;

  ChangeTest test_;
  std::vector<Node> nodes_{1};
  Table<MatchId, MatchedFunction> functions_;
  std::vector<std::uint32_t> tested_as_{0};  // of each node: itself, or the caller whose test it shares
  double all_parts_ = 0;
};

}  // namespace prof
