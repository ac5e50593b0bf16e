#include "core/export/page_samples.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace prof {
namespace {

// The kept samples, and the tree of their stacks with a node for each function, inlined or not.
class SampleColumns {
 public:
  explicit SampleColumns(const Selection& selection)
      : selection_(selection), node_of_(selection.profile().stacks.size()) {
    node_of_[truncated_root] = 1;
    std::int64_t last_time = 0;
    std::int64_t last_weight = 0;
    for (const Sample& sample : selection.profile().samples) {
      const std::optional<StackTotal> kept = selection.total_of(sample);
      if (!kept) continue;
      ++samples_;
      // A wait that was clipped ends with the chosen times.
      const double last_microsecond = 1e6 * selection.filter().to_seconds.value_or(to_seconds(sample.time) + 1);
      const auto microseconds =
          static_cast<std::int64_t>(std::min(static_cast<double>(sample.time.count()) / 1000, last_microsecond));
      times_.delta(microseconds - std::exchange(last_time, microseconds));
      const std::int64_t weight = kept->cost.with_waiting();
      weights_.delta(weight - std::exchange(last_weight, weight));
      threads_.varint(2 * number(sample.thread) + (sample.metric == waiting_time ? 1 : 0));
      stacks_.varint(node_of(*kept));
    }
  }

  void write(ByteWriter& out) const {
    out.varint(nodes_);
    out.bytes(tree_.data());
    out.varint(samples_);
    for (const ByteWriter* column : {&times_, &weights_, &threads_, &stacks_}) out.bytes(column->data());
  }

 private:
  std::uint32_t node_of(const StackTotal& stack_total) {
    const Profile& profile = selection_.profile();
    std::vector<StackId> chain;
    StackId stack = stack_total.stack;
    for (;
         !is_root(stack) && (stack_total.cut_after == 0 ? node_of_[stack] == 0 : chain.size() < stack_total.cut_after);
         stack = profile.stacks[stack].caller)
      chain.push_back(stack);
    std::uint32_t node = stack_total.cut_after == 0 ? node_of_[stack] : 1;
    for (const StackId link : std::views::reverse(chain)) {
      for (const PlaceId place : selection_.places_of(profile.stacks[link].frame)) {
        tree_.varint(nodes_ - node);
        tree_.varint(number(place));
        node = nodes_++;
      }
      if (stack_total.cut_after == 0) node_of_[link] = node;
    }
    return node;
  }

  const Selection& selection_;
  Table<StackId, std::uint32_t> node_of_;
  std::uint32_t nodes_ = 2;
  std::uint64_t samples_ = 0;
  ByteWriter tree_;
  ByteWriter times_;
  ByteWriter weights_;
  ByteWriter threads_;
  ByteWriter stacks_;
};

}  // namespace

void write_page_samples(const Selection& selection, ByteWriter& out) { SampleColumns(selection).write(out); }

}  // namespace prof
