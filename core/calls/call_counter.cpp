#include "core/calls/call_counter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/query/name_match.h"

namespace prof {

CallCounter::CallCounter(std::vector<std::string> modules, StartPlan start_plan, std::unique_ptr<Prober> prober,
                         std::unique_ptr<ProcessDirectory> directory, EventQueue& events, const TimeSource& time)
    : modules_(std::move(modules)),
      prober_(std::move(prober)),
      directory_(std::move(directory)),
      events_(events),
      time_(time),
      plans_(std::move(start_plan), prober_->technique()) {}

bool CallCounter::is_wanted(const std::string& path) const {
  return std::ranges::any_of(modules_,
                             [&](const std::string& typed) { return match_module(typed, path) != Match::None; });
}

void CallCounter::hold(Pid pid, bool is_paused) {
  is_paused_ = is_paused;
  is_from_first_call_ = !is_paused;
  prober_->hold_at_loads(pid, [this](Pid loader, const LoadedCode& code) {
    if (!is_wanted(code.path)) return false;
    on_held_load(loader, code);
    return true;
  });
}

void CallCounter::on_held_load(Pid pid, const LoadedCode& code) {
  const std::lock_guard lock(mutex_);
  // A module can be unloaded and loaded again at the same address before poll() has noticed.
  const auto earlier = placements_.find({pid, code.key});
  if (earlier != placements_.end() && earlier->second.was_unloaded()) {
    collect(pid, earlier->second);
    placements_.erase(earlier);
  }
  if (!is_paused_ && !placements_.contains({pid, code.key})) place(pid, code);
}

void CallCounter::poll(const std::function<bool(Pid)>& is_sampled, bool is_paused) {
  // A held load keeps the lock while it waits for its plan, and sampling must go on meanwhile.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  for (auto& [key, placement] : placements_) {
    if (placement.probes) placement.probes->drain();
  }
  const bool was_paused = std::exchange(is_paused_, is_paused);
  if (is_paused == was_paused && time_.now() < next_look_) return;
  next_look_ = time_.now() + look_interval;
  if (is_paused) {
    if (!was_paused) pause();
    return;
  }

  collect_departed(is_sampled);
  find_candidates();
  // One that is not sampled stays a candidate, because the sampler may attach to it later.
  std::erase_if(candidates_, [&](Pid pid) {
    if (!is_sampled(pid)) return false;
    const bool is_done = place_in_running(pid);
    if (!is_done) next_look_ = time_.now() + plan_wait_interval;
    return is_done;
  });
}

void CallCounter::pause() {
  is_from_first_call_ = false;
  for (const auto& [key, placement] : placements_) candidates_.insert(key.first);
  collect_all();
}

void CallCounter::collect_departed(const std::function<bool(Pid)>& is_sampled) {
  for (auto entry = placements_.begin(); entry != placements_.end();) {
    const Pid pid = entry->first.first;
    if (is_sampled(pid) && !entry->second.was_unloaded()) {
      ++entry;
      continue;
    }
    collect(pid, entry->second);
    entry = placements_.erase(entry);
    // If the module has been loaded again already, the directory sees no change in this process.
    candidates_.insert(pid);
  }
}

void CallCounter::find_candidates() {
  for (const ProcessEntry& process : directory_->changed()) {
    if (std::ranges::any_of(process.modules, [&](const std::string& path) { return is_wanted(path); }))
      candidates_.insert(process.pid);
  }
}

bool CallCounter::place_in_running(Pid pid) {
  bool is_done = true;
  for (const LoadedCode& code : prober_->loaded(pid)) {
    if (!is_wanted(code.path) || placements_.contains({pid, code.key})) continue;
    if (plans_.is_ready(code)) {
      is_from_first_call_ = false;
      place(pid, code);
    } else {
      is_done = false;
    }
  }
  return is_done;
}

void CallCounter::place(Pid pid, const LoadedCode& code) {
  Placement& placement = placements_[{pid, code.key}];
  try {
    placement.plan = &plans_.get(code);
    events_.push({{}, ProbeEdgesKnown{placement.plan->module, placement.plan->probe_edges}});
    placement.probes = prober_->place(pid, code, *placement.plan);
    placement.since = time_.now();
    events_.push({placement.since, CountingBegan{pid}});
  } catch (const Error& error) {
    if (placement.plan && prober_->loaded(pid).empty()) return;  // it has only ended
    note(fmt::format("calls are not counted: {}; {}", error.what(), error.hint()));
  }
}

void CallCounter::collect(Pid pid, Placement& placement) {
  if (!placement.probes) return;
  const TimePoint now = time_.now();
  CallsCounted counted{.pid = pid,
                       .module = placement.plan->module,
                       .since = placement.since,
                       .is_from_first_call = is_from_first_call_,
                       .cost_ns = prober_->cost_ns(),
                       .bias_ns = prober_->bias_ns(),
                       .is_timed = prober_->times_calls()};
  std::vector<SiteReading> readings = std::exchange(placement.probes, nullptr)->take();
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const ProbeSite& site = placement.plan->sites[index];
    if (const auto* skipped = std::get_if<SkippedSite>(&site.probe)) readings[index].skip_reason = skipped->reason;
    overhead_.add_calls(site.name, readings[index].calls);
    counted.functions.emplace_back(site.entry, std::move(readings[index]));
  }
  overhead_.add_probed_time(now - placement.since);
  events_.push({now, std::move(counted)});
}

void CallCounter::collect_all() {
  for (auto& [key, placement] : placements_) collect(key.first, placement);
  placements_.clear();
}

void CallCounter::finish() {
  prober_->release();  // after which there is no other thread to lock out
  collect_all();
  if (plans_.empty())
    note(fmt::format("calls are not counted: no sampled process had {} loaded; `prof ps --module NAME` shows which do",
                     fmt::join(modules_, " or ")));
  if (std::optional<std::string> warning = overhead_.warning(prober_->cost_ns())) note(std::move(*warning));
}

}  // namespace prof
