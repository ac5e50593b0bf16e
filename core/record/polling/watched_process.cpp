#include "core/record/polling/watched_process.h"

#include <algorithm>

namespace prof {
namespace {

// An idle thread can end without its clocks showing it.
constexpr Chore::Pace idle_check_pace{.shortest = std::chrono::seconds(1)};

}  // namespace

WatchedProcess::WatchedProcess(Pid pid, std::unique_ptr<PolledProcess> process, EarlierTime earlier,
                               PollingContext& context)
    : pid_(pid),
      process_(std::move(process)),
      context_(context),
      modules_(pid, *process_, context),
      listing_(context.traits.listing_pace),
      checking_idle_threads_(idle_check_pace) {
  const TimePoint start = context.time.now();
  if (context.is_paused) earlier = EarlierTime::Ignored;
  if (earlier == EarlierTime::Ignored) uncounted_ = process_->cpu_clock().value_or(CpuTime{});
  if (context.is_paused) clock_at_pause_ = uncounted_;
  context.events.push({start, ProcessStarted{pid, process_->name()}});
  list_threads(earlier);
  publish();
}

bool WatchedProcess::has_ended() {
  has_ended_ = has_ended_ || process_->has_ended();
  return has_ended_;
}

CpuTime WatchedProcess::used() {
  if (const std::optional<CpuTime> clock = process_->cpu_clock()) return clock_at_pause_.value_or(*clock) - uncounted_;
  // This misses the threads that were never seen.
  CpuTime sum = used_by_ended_threads_;
  for (const auto& [tid, thread] : threads_) sum = sum + thread.used();
  return sum;
}

std::vector<Pid> WatchedProcess::refresh() {
  const TimePoint start = context_.time.now();
  if (!listing_.is_due(start) || has_ended()) return {};
  if (!held_.empty()) publish();
  list_threads(context_.is_paused ? EarlierTime::Ignored : EarlierTime::Counted);

  std::vector<Pid> children;
  for (auto& [tid, thread] : threads_) {
    if (!thread.was_active_lately(start)) continue;
    thread.update_name();
    std::ranges::copy(thread.polled().children(), std::back_inserter(children));
  }
  listing_.done(start, context_.time.now());
  return children;
}

void WatchedProcess::list_threads(EarlierTime earlier) {
  const TimePoint now = context_.time.now();
  const bool checks_idle_threads = checking_idle_threads_.is_due(now);
  if (checks_idle_threads) checking_idle_threads_.done(now, now);

  std::map<Tid, WatchedThread> live;
  for (ListedThread& listed : process_->list_threads([&](Tid tid) { return threads_.contains(tid); })) {
    if (listed.opened) {
      live.try_emplace(listed.tid, pid_, listed.tid, std::move(listed.opened), earlier, context_, held_);
    } else if (const auto known = threads_.find(listed.tid); known != threads_.end()) {
      const bool is_checked = checks_idle_threads || known->second.was_active_lately(now);
      if (!is_checked || !known->second.polled().has_ended()) live.insert(threads_.extract(known));
    }
  }
  for (auto& [tid, thread] : threads_) end_thread(tid, thread);
  threads_ = std::move(live);
}

void WatchedProcess::end_thread(Tid tid, WatchedThread& thread) {
  thread.update_name();
  if (!context_.is_paused) thread.settle();
  used_by_ended_threads_ = used_by_ended_threads_ + thread.used();
  held_.push_back({context_.time.now(), ThreadEnded{pid_, tid}});
}

void WatchedProcess::tick(Nanoseconds idle_budget) {
  const TimePoint start = context_.time.now();
  std::vector<WatchedThread*> idle;
  std::vector<WatchedThread*> busy;
  for (auto& [tid, thread] : threads_) {
    if (thread.due() <= start) (thread.is_idle() ? idle : busy).push_back(&thread);
  }
  std::ranges::sort(idle, {}, &WatchedThread::due);
  // The idle ones come first, because a busy one that has been asked to stop is then waiting for prof.
  for (WatchedThread* thread : idle) {
    thread->poll(modules_.is_ready());
    if (context_.time.now() - start >= idle_budget) break;
  }
  for (WatchedThread* thread : busy) thread->poll(modules_.is_ready());

  // Without a mark, checking the modules is too slow to do at every tick, and is left to refresh().
  if (!modules_.is_ready() || (context_.traits.has_module_mark && !held_.empty())) publish();
}

void WatchedProcess::handle(Stop stop) {
  if (const auto thread = threads_.find(stop.tid); thread != threads_.end()) thread->second.handle(std::move(stop));
}

void WatchedProcess::inspect_waits(Nanoseconds elapsed) {
  for (auto& [tid, thread] : threads_) thread.inspect_wait(elapsed);
}

void WatchedProcess::publish() {
  if (modules_.publish(held_) == ModuleTracker::Program::Same) return;
  for (auto& [tid, thread] : threads_) {
    thread.forget_name();
    thread.update_name();
  }
}

void WatchedProcess::pause() {
  for (auto& [tid, thread] : threads_) {
    thread.settle();
    thread.update_name();
  }
  has_ended() ? modules_.release(held_) : publish();
  clock_at_pause_ = process_->cpu_clock().value_or(CpuTime{});
}

void WatchedProcess::resume() {
  for (auto& [tid, thread] : threads_) thread.restart();
  list_threads(EarlierTime::Ignored);
  if (const std::optional<CpuTime> clock = process_->cpu_clock()) uncounted_ = uncounted_ + (*clock - *clock_at_pause_);
  clock_at_pause_.reset();
}

void WatchedProcess::finish() {
  if (!context_.is_paused) pause();
  modules_.release(held_);
  context_.events.push({context_.time.now(), ProcessEnded{pid_}});
}

}  // namespace prof
