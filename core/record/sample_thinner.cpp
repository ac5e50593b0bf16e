#include "core/record/sample_thinner.h"

#include <algorithm>

namespace prof {
namespace {

// A backlog below a quarter is no overload: a module's first read causes as much. From there, blocks double in length
// with each further eighth, to 64.
std::uint32_t block_length(double backlog) {
  const int eighths = static_cast<int>(std::clamp(8 * backlog, 1.0, 7.0));
  return 1U << (eighths - 1);
}

}  // namespace

std::uint32_t SampleThinner::factor_for(Tid tid, MetricId metric, double backlog) {
  auto block = blocks_.find({tid, metric});
  if (block == blocks_.end()) {
    const std::uint32_t length = block_length(backlog);
    if (length == 1) return 1;
    largest_factor_ = std::max(largest_factor_, length);
    block =
        blocks_.emplace(std::pair(tid, metric), Block{length, std::uniform_int_distribution(0U, length - 1)(random_)})
            .first;
  }
  Block& own = block->second;
  const std::uint32_t factor = own.next == own.kept ? own.length : 0;
  if (++own.next == own.length) blocks_.erase(block);
  return factor;
}

void SampleThinner::forget(Tid tid) {
  auto block = blocks_.lower_bound({tid, MetricId{}});
  while (block != blocks_.end() && block->first.first == tid) block = blocks_.erase(block);
}

}  // namespace prof
