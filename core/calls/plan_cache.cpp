#include "core/calls/plan_cache.h"

#include "core/base/error.h"

namespace prof {

const std::shared_future<ProbePlan>& PlanCache::future_of(const LoadedCode& code, ProbeTechnique technique) {
  std::shared_future<ProbePlan>& plan = plans_[{code.path, code.version, technique}];
  if (!plan.valid()) plan = start_(code, technique, is_cancelled_);
  return plan;
}

bool PlanCache::is_ready(const LoadedCode& code, ProbeTechnique technique) {
  return future_of(code, technique).wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

const ProbePlan& PlanCache::get(const LoadedCode& code, ProbeTechnique technique) {
  try {
    return future_of(code, technique).get();
  } catch (const Error& error) {
    // The file was read through one process, which may have ended meanwhile.
    if (error.kind() != ErrorKind::Usage) plans_.erase({code.path, code.version, technique});
    throw;
  }
}

}  // namespace prof
