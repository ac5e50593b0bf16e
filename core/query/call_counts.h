#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/query/selection.h"

namespace prof {

// In microseconds, without the probes' own cost.
struct LatencySummary {
  std::uint64_t count = 0;
  double mean = 0;
  double p50 = 0;
  double p99 = 0;
  double max = 0;
};

// The measured calls that hold for a selection.
class MeasuredCalls {
 public:
  explicit MeasuredCalls(const Selection& selection);

  // Why there are none although the recording has some; otherwise empty.
  const std::string& why_blank() const { return why_blank_; }
  const std::map<FunctionId, const ProbedFunction*>& functions() const { return functions_; }
  // By caller and callee.
  const std::map<std::pair<FunctionId, FunctionId>, std::uint64_t>& arcs() const { return arcs_; }

  std::optional<std::uint64_t> calls(FunctionId function) const;
  std::optional<LatencySummary> latency(FunctionId function) const;

 private:
  std::string why_blank_;
  std::uint64_t bias_ns_;
  std::map<FunctionId, const ProbedFunction*> functions_;
  std::map<std::pair<FunctionId, FunctionId>, std::uint64_t> arcs_;
};

}  // namespace prof
