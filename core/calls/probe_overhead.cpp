#include "core/calls/probe_overhead.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "core/base/text/function_name.h"
#include "core/base/text/shell_word.h"

namespace prof {
namespace {

constexpr int tolerable_percent = 10;
constexpr std::size_t most_names = 5;  // more would not fit a few lines of a terminal

}  // namespace

void ProbeOverhead::add_calls(std::string_view function, std::uint64_t calls) {
  calls_by_name_[base_name(function)] += calls;
}

std::optional<std::string> ProbeOverhead::warning(std::uint64_t cost_ns) const {
  const auto is_tolerable = [&](std::uint64_t calls) {
    return 100 * static_cast<double>(calls * cost_ns) <= tolerable_percent * static_cast<double>(probed_time_.count());
  };
  std::uint64_t calls_left = 0;
  for (const auto& [name, calls] : calls_by_name_) calls_left += calls;
  if (is_tolerable(calls_left)) return std::nullopt;

  using Function = std::pair<std::string_view, std::uint64_t>;
  std::vector<Function> most_called(calls_by_name_.begin(), calls_by_name_.end());
  std::ranges::stable_sort(most_called, std::greater(), &Function::second);
  std::vector<std::string> names;
  for (const auto& [name, calls] : most_called) {
    if (is_tolerable(calls_left) || names.size() == most_names) break;
    names.push_back(shell_word(name));
    calls_left -= calls;
  }
  return fmt::format("probes took over {}% of the run, at about {} ns a call; to cut that, add --exclude-function {}",
                     tolerable_percent, cost_ns, fmt::join(names, " --exclude-function "));
}

}  // namespace prof
