#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <tuple>

#include "core/calls/load_watcher.h"
#include "core/calls/probe_plan.h"

namespace prof {

// Starts to plan a module's probes. That reads its symbols, which is slow, so it returns before the plan is made.
// The future throws Error if the file cannot be read or the work is cancelled, and one of kind Usage if the module has
// nothing to probe.
using StartPlan =
    std::function<std::future<ProbePlan>(const LoadedCode&, ProbeTechnique, const std::atomic<bool>& is_cancelled)>;

// Plans each build of a module once, however many processes load it and however often. Plans stay where they are for as
// long as the cache lives. A failure is kept only if it would be the same for every process.
class PlanCache {
 public:
  explicit PlanCache(StartPlan start) : start_(std::move(start)) {}
  ~PlanCache() { cancel(); }

  // Whether get() would return, or throw, without waiting for another thread. It starts the plan if that is new.
  bool is_ready(const LoadedCode& code, ProbeTechnique technique);
  const ProbePlan& get(const LoadedCode& code, ProbeTechnique technique);

  // Ends the work on those that are not ready. Any thread may call it.
  void cancel() { is_cancelled_ = true; }
  bool is_cancelled() const { return is_cancelled_; }

 private:
  using Key = std::tuple<std::string, std::uint64_t, ProbeTechnique>;

  const std::shared_future<ProbePlan>& future_of(const LoadedCode& code, ProbeTechnique technique);

  StartPlan start_;
  std::atomic<bool> is_cancelled_ = false;
  std::map<Key, std::shared_future<ProbePlan>> plans_;
};

}  // namespace prof
