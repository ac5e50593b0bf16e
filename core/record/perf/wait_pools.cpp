#include "core/record/perf/wait_pools.h"

#include <algorithm>
#include <bit>

namespace prof {
namespace {

// There are fewer pools than this. The groups that they do not hold are used in turn, so a stack lasts for some sends.
constexpr int groups = 72;

}  // namespace

WaitPools::Stack WaitPools::send(TimePoint time, SampledStack stack) {
  const auto holds_group = [&](const auto& entry) {
    return entry.second.last_stack && entry.second.last_stack->group == last_group_;
  };
  do {
    last_group_ = static_cast<std::uint8_t>((last_group_ + 1) % groups);
  } while (std::ranges::any_of(pools_, holds_group));
  events_.push({time, Sampled{pid_, tid_, waiting_time, 0, std::move(stack), last_group_}});
  return {last_group_, time};
}

void WaitPools::add_wait(TimePoint end, Nanoseconds length, Nanoseconds time, const std::optional<Stack>& stack) {
  Pool& pool = pools_[static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length.count())))];
  if (pool.time == Nanoseconds{}) pool.first_end = end;
  pool.last_end = end;
  pool.time += time;
  if (!stack) return;
  pool.last_stack = stack;
  add_part(end, std::exchange(pool.time, {}), *stack);
}

void WaitPools::add_part(TimePoint end, Nanoseconds time, const Stack& stack) {
  events_.push({end, Sampled{pid_, tid_, waiting_time, time.count(), SameStackAs{stack.time}, stack.group}});
}

void WaitPools::empty_older_than(TimePoint time) {
  for (auto& [size, pool] : pools_) {
    if (pool.time == Nanoseconds{} || pool.first_end >= time) continue;
    std::optional<Stack> stack = pool.last_stack;
    for (const int neighbour : {size + 1, size - 1}) {
      if (!stack && pools_.contains(neighbour)) stack = pools_.at(neighbour).last_stack;
    }
    const Nanoseconds rest = std::exchange(pool.time, {});
    if (stack) {
      add_part(pool.last_end, rest, *stack);
    } else {
      events_.push({pool.last_end, Sampled{pid_, tid_, waiting_time, rest.count(), UnseenWait{}}});
    }
  }
}

}  // namespace prof
