#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "core/query/latency_summary.h"
#include "core/query/selection.h"

namespace prof {

// The measured calls that hold for a selection, which must outlive it. Selection::calls() keeps one, as making it
// visits every sample.
class MeasuredCalls {
 public:
  explicit MeasuredCalls(const Selection& selection);

  // Why there are none although the recording has some; otherwise empty.
  const std::string& why_blank() const { return why_blank_; }
  // The filter keeps only a part of each function's calls, and counts cannot be divided so.
  bool is_all_blank() const { return is_all_blank_; }
  const std::map<FunctionId, const ProbedFunction*>& functions() const { return functions_; }
  // By caller and callee.
  const std::map<std::pair<FunctionId, FunctionId>, std::uint64_t>& arcs() const { return arcs_; }

  std::optional<std::uint64_t> calls(FunctionId function) const;
  // False if calls to it may have been missed.
  bool is_complete(FunctionId function) const { return !incomplete_.contains(function); }
  // If that is so for any: a note that says why.
  const std::string& doubt() const { return doubt_; }
  // Its calls for people, with a + if they are not complete. Empty if it has none.
  std::string calls_text(FunctionId function) const;

  std::optional<LatencySummary> latency(FunctionId function) const;
  // Why a function of a probed module has none. Empty if it has one, or was not chosen.
  std::string why_not_timed(FunctionId function) const;

 private:
  void find_incomplete();

  const Selection& selection_;
  std::string why_blank_;
  bool is_all_blank_ = false;
  std::string doubt_;
  std::set<FunctionId> incomplete_;
  std::map<FunctionId, const ProbedFunction*> functions_;
  std::map<std::pair<FunctionId, FunctionId>, std::uint64_t> arcs_;
};

// The next step for a recording that has no counts: why, if they were asked for, and otherwise that advice.
std::string how_to_get_counts(const Profile& profile, const std::string& advice);

}  // namespace prof
