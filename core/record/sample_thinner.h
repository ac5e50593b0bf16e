#pragma once

#include <cstdint>
#include <map>
#include <random>

#include "core/profile/metric.h"

namespace prof {

// Chooses the samples to keep when they come faster than they can be unwound. A thread's samples of one metric form
// blocks, whose length depends only on the backlog when they begin. One of each block is kept, chosen at random, and
// stands for all. So the choice favours neither shallow stacks nor any phase of a loop, and each thread keeps its
// total.
class SampleThinner {
 public:
  // What to multiply this sample's value by; 0 if it is to be dropped. The backlog is a share of its limit.
  std::uint32_t factor_for(Tid tid, MetricId metric, double backlog);
  void forget(Tid tid);

  std::uint32_t largest_factor() const { return largest_factor_; }

 private:
  struct Block {
    std::uint32_t length = 1;
    std::uint32_t kept = 0;
    std::uint32_t next = 0;
  };

  std::map<std::pair<Tid, MetricId>, Block> blocks_;  // those that have begun and not ended
  std::minstd_rand random_;
  std::uint32_t largest_factor_ = 1;
};

}  // namespace prof
