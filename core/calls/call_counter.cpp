#include "core/calls/call_counter.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text/function_name.h"
#include "core/query/name_match.h"

namespace prof {

using namespace std::chrono_literals;

CallCounter::CallCounter(std::vector<std::string> modules, Plan plan, std::unique_ptr<Prober> prober,
                         std::unique_ptr<ProcessDirectory> directory, EventQueue& events)
    : modules_(std::move(modules)),
      plan_(std::move(plan)),
      prober_(std::move(prober)),
      directory_(std::move(directory)),
      events_(events) {}

bool CallCounter::is_wanted(const std::string& path) const {
  return std::ranges::any_of(modules_,
                             [&](const std::string& typed) { return match_module(typed, path) != Match::None; });
}

void CallCounter::hold(Pid pid, bool is_paused) {
  held_ = pid;
  has_missed_calls_ = is_paused_ = is_paused;
  prober_->hold_at_loads(pid, [this](Pid loader, const LoadedCode& code) {
    if (!is_wanted(code.path)) return false;
    const std::lock_guard lock(mutex_);
    if (const auto earlier = placements_.find({loader, code.key});
        earlier != placements_.end() && earlier->second.probes && !earlier->second.probes->is_in_place()) {
      take(loader, earlier->second);
      placements_.erase(earlier);
    }
    if (!is_paused_) place(loader, code, true);
    return true;
  });
}

bool CallCounter::place(Pid pid, const LoadedCode& code, bool waits) {
  if (placements_.contains({pid, code.key})) return true;
  std::shared_future<ProbePlan>& plan = plans_[{code.path, code.version}];
  if (!plan.valid()) plan = std::async(std::launch::async, plan_, code);
  if (!waits && plan.wait_for(0s) != std::future_status::ready) return false;
  has_missed_calls_ = has_missed_calls_ || !waits;
  Placement& placement = placements_[{pid, code.key}];
  try {
    placement.plan = &plan.get();
    events_.push({{}, ProbeEdgesKnown{placement.plan->module, placement.plan->probe_edges}});
    placement.probes = prober_->place(pid, code, *placement.plan);
    placement.since = Clock::now();
  } catch (const Error& error) {
    note(fmt::format("calls are not counted: {}; {}", error.what(), error.hint()));
  }
  return true;
}

void CallCounter::poll(const std::function<bool(Pid)>& is_sampled, bool is_paused) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || (Clock::now() < next_look_ && is_paused == is_paused_)) return;
  next_look_ = Clock::now() + 120ms;
  if (std::exchange(is_paused_, is_paused) != is_paused && is_paused) {
    has_missed_calls_ = true;
    for (const auto& entry : placements_) holders_.insert(entry.first.first);
    take_all();
  }
  if (is_paused) return;

  for (auto entry = placements_.begin(); entry != placements_.end();) {
    const Pid pid = entry->first.first;
    if (is_sampled(pid) && (!entry->second.probes || entry->second.probes->is_in_place())) {
      ++entry;
      continue;
    }
    take(pid, entry->second);
    holders_.insert(pid);  // the module may be back already, looking just the same
    entry = placements_.erase(entry);
  }
  for (const ProcessEntry& process : directory_->changed()) {
    if (std::ranges::any_of(process.modules, [&](const std::string& path) { return is_wanted(path); }))
      holders_.insert(process.pid);
  }
  std::erase_if(holders_, [&](Pid pid) {
    if (!is_sampled(pid)) return false;
    bool is_done = true;
    for (const LoadedCode& code : prober_->loaded(pid))
      is_done = (!is_wanted(code.path) || place(pid, code, false)) && is_done;
    if (!is_done) next_look_ = Clock::now() + 10ms;
    return is_done;
  });
}

void CallCounter::take(Pid pid, Placement& placement) {
  if (!placement.probes) return;
  const Clock::time_point now = Clock::now();
  CallsCounted counted{pid,
                       placement.plan->module,
                       placement.since,
                       held_ && !has_missed_calls_,
                       prober_->cost_ns(),
                       prober_->bias_ns()};
  std::vector<SiteReading> readings = std::exchange(placement.probes, nullptr)->take();
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const ProbeSite& site = placement.plan->sites[index];
    if (!site.skip_reason.empty()) readings[index].skip_reason = site.skip_reason;
    calls_by_name_[base_name(site.name)] += readings[index].calls;
    counted.functions.emplace_back(site.entry, std::move(readings[index]));
  }
  probed_time_ += now - placement.since;
  events_.push({now, std::move(counted)});
}

void CallCounter::take_all() {
  for (auto& [key, placement] : placements_) take(key.first, placement);
  placements_.clear();
}

void CallCounter::finish() {
  prober_->release();
  take_all();
  if (plans_.empty())
    note(fmt::format("calls are not counted: no sampled process had {} loaded; `prof ps --module NAME` shows which do",
                     fmt::join(modules_, " or ")));
  warn_of_cost();
}

void CallCounter::warn_of_cost() {
  std::vector<std::pair<std::string, std::uint64_t>> functions(calls_by_name_.begin(), calls_by_name_.end());
  std::ranges::stable_sort(functions, std::greater(), &std::pair<std::string, std::uint64_t>::second);
  const auto share_of = [&](std::uint64_t calls) {
    return static_cast<double>(calls * prober_->cost_ns()) /
           static_cast<double>(std::max<std::int64_t>(probed_time_.count(), 1));
  };
  double cost = 0;
  for (const auto& function : functions) cost += share_of(function.second);
  if (cost <= 0.1) return;
  std::vector<std::string> names;
  for (double left = cost; left > 0.1 && names.size() < std::min<std::size_t>(8, functions.size());) {
    left -= share_of(functions[names.size()].second);
    names.push_back(functions[names.size()].first);
  }
  note(
      fmt::format("probes took over 10% of the run, at about {} ns a call; to cut that, choose functions with "
                  "--function and leave out {}",
                  prober_->cost_ns(), fmt::join(names, ", ")));
}

}  // namespace prof
