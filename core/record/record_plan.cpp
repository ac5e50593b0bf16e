#include "core/record/record_plan.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace prof {

std::string RecordPlan::target() const {
  if (pids.empty()) return wanted ? wanted->text() : "";
  std::vector<std::uint32_t> numbers(pids.size());
  std::ranges::transform(pids, numbers.begin(), number<Pid>);
  return fmt::format("process{} {}", pids.size() > 1 ? "es" : "", fmt::join(numbers, ", "));
}

}  // namespace prof
