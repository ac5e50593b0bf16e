#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <utility>

#include "core/calls/prober.h"

namespace prof {

// Starts to plan a module's probes. That reads its symbols, which is slow, so it returns before the plan is made.
// The future throws Error for a module with nothing to probe.
using StartPlan = std::function<std::future<ProbePlan>(const LoadedCode&, ProbeTechnique)>;

// Plans each build of a module once, however many processes load it and however often. A failure is kept too.
// Plans stay where they are for as long as the cache lives.
class PlanCache {
 public:
  PlanCache(StartPlan start, ProbeTechnique technique) : start_(std::move(start)), technique_(technique) {}

  // Whether get() would return, or throw, without waiting for another thread. It starts the plan if that is new.
  bool is_ready(const LoadedCode& code) {
    return future_of(code).wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
  }
  const ProbePlan& get(const LoadedCode& code) { return future_of(code).get(); }

  // Whether no plan was ever asked for.
  bool empty() const { return plans_.empty(); }

 private:
  const std::shared_future<ProbePlan>& future_of(const LoadedCode& code) {
    std::shared_future<ProbePlan>& plan = plans_[{code.path, code.version}];
    if (!plan.valid()) plan = start_(code, technique_);
    return plan;
  }

  StartPlan start_;
  ProbeTechnique technique_;
  std::map<std::pair<std::string, std::uint64_t>, std::shared_future<ProbePlan>> plans_;
};

}  // namespace prof
