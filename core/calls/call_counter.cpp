#include "core/calls/call_counter.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/base/text/replace.h"
#include "core/profile/count_notes.h"
#include "core/query/name_match.h"

namespace prof {
namespace {

using Placement = Placements::Placement;

// A held process maps a module some time before it asks for probes. If it has not asked after this long, it has mapped
// the module without its loader.
constexpr std::chrono::seconds longest_load{3};

std::string text_of(const Error& error) {
  return error.hint().empty() ? error.what() : fmt::format("{}; {}", error.what(), replaced(error.hint(), "\n", " "));
}

}  // namespace

CallCounter::CallCounter(std::vector<std::string> modules, StartPlan start_plan, ProbeTools tools,
                         std::unique_ptr<ProcessDirectory> directory, EventQueue& events, const TimeSource& time)
    : modules_(std::move(modules)),
      plans_(std::move(start_plan)),
      tools_(std::move(tools)),
      directory_(std::move(directory)),
      events_(events),
      time_(time),
      placements_(events, time) {
  tools_.watcher->listen({[modules = modules_](const std::string& path) { return names_module(modules, path); },
                          [this](Pid pid) { on_held_change(pid); }});
}

CallCounter::~CallCounter() {
  plans_.cancel();
  tools_.watcher->release();
}

void CallCounter::hold_command(Pid pid, bool is_paused) {
  is_paused_ = is_paused;
  placements_.set_from_first_call(!is_paused);
  try {
    tools_.watcher->hold_command(pid);
  } catch (const Error& error) {
    placements_.set_from_first_call(false);
    note("the command is not held at its loads, so its first calls are missed: " + text_of(error));
  }
}

void CallCounter::hold_running(Pid pid) {
  const std::lock_guard lock(mutex_);
  try_to_hold(pid);
}

// If that fails, polling finds its loads, and placing probes gives the reason.
void CallCounter::try_to_hold(Pid pid) const {
  try {
    tools_.watcher->hold_running(pid);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

void CallCounter::on_held_change(Pid pid) {
  std::vector<LoadedCode> loaded = tools_.watcher->loaded(pid);
  const std::lock_guard lock(mutex_);
  // A module can be unloaded and loaded again at the same address before poll() has noticed.
  placements_.collect_departed([&](const Placement& placement) { return placement.pid == pid; },
                               [](const Placement&) { return false; });
  for (LoadedCode& code : loaded) {
    // If every load so far has been held, a module without probes is one that has only now been mapped.
    if (placements_.is_from_first_call()) code.loader = tools_.watcher->held_thread();
    if (is_paused_) {
      candidates_.emplace(pid, time_.now());
    } else if (!placements_.covers(pid, code) && !adopt(pid, code)) {
      place(pid, code, Found::Held);
    }
  }
}

void CallCounter::poll(const std::function<bool(Pid)>& is_sampled, bool is_paused) {
  // A held load keeps the lock while it waits for its plan, and sampling must go on meanwhile.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  placements_.drain();
  const bool was_paused = std::exchange(is_paused_, is_paused);
  if (is_paused == was_paused && time_.now() < next_look_) return;
  next_look_ = time_.now() + look_interval;
  if (!is_paused) return look(is_sampled);
  if (was_paused) return;
  placements_.set_from_first_call(false);
  remove_all();
}

void CallCounter::look(const std::function<bool(Pid)>& is_sampled) {
  has_looked_ = true;
  if (tools_.watcher->has_missed()) placements_.set_from_first_call(false);
  // A held child can have its probes before the sampler has heard of it.
  const auto has_left = [&](const Placement& placement) {
    return !is_sampled(placement.pid) && !(placement.was_held && tools_.watcher->is_running(placement.pid));
  };
  // If the module has been loaded again already, the directory sees no change in the process.
  for (const Pid pid : placements_.collect_departed([](const Placement&) { return true; }, has_left))
    candidates_.emplace(pid, time_.now());
  tools_.prober->forget_ended();

  find_candidates();
  // One that is not sampled stays a candidate, because the sampler may attach to it later.
  bool awaits_plan = false;
  std::erase_if(candidates_, [&](const auto& candidate) {
    const auto& [pid, since] = candidate;
    if (!is_sampled(pid)) return !tools_.watcher->is_running(pid);
    const Progress progress = probe_running(pid, since);
    awaits_plan = awaits_plan || progress == Progress::AwaitsPlan;
    return progress == Progress::Done;
  });
  if (awaits_plan) {
    next_look_ = time_.now() + plan_wait_interval;
  } else if (start_of_counting_.load() == preparing) {
    start_of_counting_ = time_.now();  // the process that was waiting for its plan has ended
  }
}

void CallCounter::find_candidates() {
  for (const ProcessEntry& process : directory_->changed()) {
    if (std::ranges::any_of(process.modules, [&](const std::string& path) { return names_module(modules_, path); }))
      candidates_.emplace(process.pid, time_.now());
  }
}

CallCounter::Progress CallCounter::probe_running(Pid pid, TimePoint candidate_since) {
  Progress progress = Progress::Done;
  for (const LoadedCode& code : tools_.watcher->loaded(pid)) {
    if (placements_.covers(pid, code) || adopt(pid, code)) continue;
    if (placements_.is_from_first_call() && time_.now() < candidate_since + longest_load &&
        tools_.watcher->holds_from_start(pid))
      return Progress::AwaitsProcess;
    if (start_of_counting_.load() == not_found) start_of_counting_ = preparing;
    if (!plans_.is_ready(code, tools_.prober->technique())) {
      progress = Progress::AwaitsPlan;
      continue;
    }
    placements_.set_from_first_call(false);
    try_to_hold(pid);
    if (!place(pid, code, Found::ByPolling)) return Progress::AwaitsProcess;
  }
  return progress;
}

bool CallCounter::adopt(Pid pid, const LoadedCode& code) {
  Prober& prober = *tools_.prober;
  try {
    std::unique_ptr<PlacedProbes> probes = prober.adopt(pid, code);
    if (!probes) return false;
    placements_.add({pid, code, true, &prober, &plans_.get(code, prober.technique()), std::move(probes), time_.now()});
    return true;
  } catch (const Error&) {
    return false;  // placing its own gives the reason
  }
}

bool CallCounter::place(Pid pid, const LoadedCode& code, Found found) {
  if (start_of_counting_.load() == not_found) start_of_counting_ = preparing;
  for (const std::string& typed : modules_) {
    const bool matches_whole = match_module(typed, code.path) != Match::None;
    for (const std::string& name : module_list(typed)) {
      if (matches_whole || match_module(name, code.path) != Match::None) found_names_.insert(name);
    }
  }
  Placement placement{pid, code, found == Found::Held};
  try {
    try {
      place_by(*tools_.prober, placement);
    } catch (const Error& refusal) {
      if (refusal.kind() == ErrorKind::StillStarting) return false;
      if (!placement.plan || !tools_.make_fallback) throw;
      place_by_fallback(refusal, placement);
    }
  } catch (const Error& error) {
    const bool has_only_ended = placement.plan && tools_.watcher->loaded(pid).empty();
    if (!has_only_ended) {
      has_outcome_ = true;
      placements_.set_from_first_call(false);
      note(not_counted(plans_.is_cancelled() ? "the recording ended while symbols were being read" : text_of(error)));
    }
  }
  has_outcome_ = has_outcome_ || placement.probes;
  placement.since = time_.now();
  if (start_of_counting_.load() == preparing) start_of_counting_ = placement.since;
  placements_.add(std::move(placement));
  return true;
}

void CallCounter::place_by(Prober& prober, Placement& placement) {
  placement.prober = &prober;
  placement.plan = &plans_.get(placement.code, prober.technique());
  if (!placement.plan->probe_edges.empty())
    events_.push({{}, ProbeEdgesKnown{placement.plan->module, placement.plan->probe_edges}});
  placement.probes = prober.place(placement.pid, placement.code, *placement.plan);
  if (placement.plan->module.is_32_bit() && prober.times_calls()) {
    events_.push({{},
                  Noted{"the probes' cost was measured in 64-bit code. In 32-bit code it is higher, so the times of "
                        "short calls, and of calls with many probes inside, are somewhat too long",
                        Noted::Kind::Caveat}});
  }
}

void CallCounter::place_by_fallback(const Error& refusal, Placement& placement) {
  if (tools_.watcher->loaded(placement.pid).empty()) throw Error(refusal);
  try {
    if (!fallback_) fallback_ = tools_.make_fallback();
    place_by(*fallback_, placement);
  } catch (const Error& error) {
    throw Error(text_of(refusal), "nor can uprobes be used: " + text_of(error));
  }
  note(fmt::format("using uprobes, which cost about {} ns a call: {}", fallback_->cost_ns(), text_of(refusal)));
}

void CallCounter::remove_all() {
  // A forked child that has not been looked at yet has probes too.
  find_candidates();
  for (const auto& [pid, since] : candidates_) {
    for (const LoadedCode& code : tools_.watcher->loaded(pid)) {
      if (!placements_.covers(pid, code)) adopt(pid, code);
    }
  }
  for (const Pid pid : placements_.pids()) candidates_.emplace(pid, time_.now());
  placements_.collect_all();
}

std::optional<TimePoint> CallCounter::start_of_counting() const {
  const TimePoint start = start_of_counting_;
  if (start == not_found) return std::nullopt;
  return start == preparing ? time_.now() : start;
}

std::vector<std::string> CallCounter::names_never_found() const {
  std::vector<std::string> names;
  for (const std::string& typed : modules_) {
    for (std::string& name : module_list(typed)) {
      if (!found_names_.contains(name)) names.push_back(std::move(name));
    }
  }
  return names;
}

void CallCounter::finish() {
  const bool has_missed = tools_.watcher->has_missed();
  plans_.cancel();
  tools_.watcher->release();  // after which there is no other thread to lock out
  if (has_missed) placements_.set_from_first_call(false);
  remove_all();
  if (!placements_.is_from_first_call()) events_.push({{}, CallsMissed{}});
  if (start_of_counting_.load() == preparing) {
    note(not_counted("the recording ended while symbols were being read"));
  } else if (is_paused_ && !has_looked_ && found_names_.empty()) {
    note(not_counted("the recording was paused throughout"));
  } else if (!found_names_.empty() && !has_outcome_) {
    note(not_counted("the process ended before its probes were in place; record a longer run"));
  } else if (const std::vector<std::string> absent = names_never_found(); !absent.empty()) {
    note(
        fmt::format("{}{}: no sampled process had {} loaded, as far as prof could see; `prof ps "
                    "--module NAME` shows which do{}",
                    found_names_.empty() ? "" : "some ", calls_not_counted, fmt::join(absent, " or "),
                    has_missed ? ". Not every load was watched, so it may have been in a program that ended too soon, "
                                 "or that prof may not read"
                               : ""));
  }
  if (std::optional<std::string> warning = placements_.cost_warning()) note(std::move(*warning));
}

}  // namespace prof
