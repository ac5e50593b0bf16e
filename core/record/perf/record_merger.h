#pragma once

#include <algorithm>
#include <vector>

#include "core/record/perf/perf_records.h"

namespace prof {

// Puts the records of several rings into time order. It assumes that every ring has been read to its end since the
// time given to release(). A mapping is written before its code can run, so no sample then overtakes it.
class RecordMerger {
 public:
  void push(PerfRecord record) { records_.push_back(std::move(record)); }

  // Hands over the records up to that time, oldest first, and keeps the rest.
  template <class Receive>
  void release(TimePoint until, const Receive& receive) {
    std::ranges::stable_sort(records_, {}, &PerfRecord::time);
    const auto end = std::ranges::upper_bound(records_, until, {}, &PerfRecord::time);
    std::for_each(records_.begin(), end, receive);
    records_.erase(records_.begin(), end);
  }

 private:
  std::vector<PerfRecord> records_;
};

}  // namespace prof
