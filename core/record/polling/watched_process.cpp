#include "core/record/polling/watched_process.h"

#include <algorithm>

#include "core/record/polling/scaled.h"

namespace prof {
namespace {

using namespace std::chrono_literals;

// An idle thread can end without its clocks showing it.
constexpr Chore::Pace idle_check_pace{.shortest = std::chrono::seconds(1)};
// Where a module mark costs as much as the list, the threads are held for it for no more than this.
constexpr Chore::Pace mark_reading_pace{.max_share = 0.2};

// For reading idle threads, while the process's own clock shows that none of them has done much.
constexpr Chore::Pace quiet_reading_pace{.max_share = 0.02, .longest = 100ms};
constexpr Nanoseconds search_length = 250ms;

// A change mark shows neither a thread's new name, nor writable memory that has become executable too.
constexpr Nanoseconds longest_unlisted = 50ms;

constexpr int ticks_in_average = 32;
constexpr int most_lateness_factor = 8;
constexpr Nanoseconds ordinary_lateness = 25ms;  // a busy machine's scheduler can keep prof waiting for this long

}  // namespace

WatchedProcess::WatchedProcess(Pid pid, std::unique_ptr<PolledProcess> process, EarlierTime earlier,
                               PollingContext& context)
    : pid_(pid),
      process_(std::move(process)),
      context_(context),
      modules_(pid, *process_, context),
      account_(pid, threads_, context),
      listing_(context.traits.listing_pace),
      checking_idle_threads_(idle_check_pace),
      reading_idle_threads_(quiet_reading_pace),
      reading_marks_(mark_reading_pace),
      last_tick_(context.time.now()),
      usual_interval_(context.governor.period()) {
  const TimePoint start = context.time.now();
  if (context.is_paused) earlier = EarlierTime::Ignored;
  context.events.push({start, ProcessStarted{pid, process_->name()}});
  if (auto code = process_->generated_code()) context.events.push({start, GeneratedCodeOpened{pid, std::move(code)}});
  list_threads(earlier);
  if (earlier == EarlierTime::Ignored) account_.leave_out_time_until(process_->clocks());
  if (earlier == EarlierTime::Counted && context.traits.counts_time_after_ends) read_clock();
  publish();
}

bool WatchedProcess::has_ended() {
  has_ended_ = has_ended_ || process_->has_ended();
  return has_ended_;
}

void WatchedProcess::read_clock() {
  account_.add_reading(process_->clocks());
  if (account_.take_unexplained_gain()) searches_until_ = context_.time.now() + search_length;
}

void WatchedProcess::report_use(CpuUsed& used) {
  account_.report_use(used);
  if (!held_.empty()) has_ended() ? modules_.release(held_) : publish();
}

std::vector<Pid> WatchedProcess::refresh() {
  const TimePoint start = context_.time.now();
  if (!listing_.is_due(start)) return {};
  std::optional<std::string> mark = process_->change_mark();
  if (mark && mark == last_listing_.change_mark && start - last_listing_.time < longest_unlisted &&
      !modules_.wants_marks() && (last_listing_.has_modules || held_.empty())) {
    modules_.release(held_);
    listing_.done(start, start + last_listing_.cost);
    return {};
  }
  if (has_ended()) return {};
  const bool lists_modules = !held_.empty();
  if (lists_modules) publish();
  list_threads(context_.is_paused ? EarlierTime::Ignored : EarlierTime::Counted);

  std::vector<Pid> children;
  for (auto& [tid, thread] : threads_) {
    if (!thread.was_active_lately(start)) continue;
    thread.update_name();
    std::ranges::copy(thread.polled().children(), std::back_inserter(children));
  }
  last_listing_ = {start, context_.time.now() - start, std::move(mark), lists_modules};
  listing_.done(start, context_.time.now());
  return children;
}

void WatchedProcess::list_threads(EarlierTime earlier) {
  const TimePoint now = context_.time.now();
  const bool checks_idle_threads = checking_idle_threads_.is_due(now);
  if (checks_idle_threads) checking_idle_threads_.done(now, now);

  WatchedThreads live;
  for (ListedThread& listed : process_->list_threads([&](Tid tid) { return threads_.contains(tid); })) {
    if (listed.opened) {
      live.try_emplace(listed.tid, pid_, listed.tid, std::move(listed.opened), earlier, context_,
                       modules_.interpreter(), held_);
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
  account_.add_ended(thread);
  held_.push_back({context_.time.now(), ThreadEnded{pid_, tid}});
}

Tick WatchedProcess::next_tick(TimePoint now, Nanoseconds jitter) {
  const Nanoseconds longest = std::max(most_lateness_factor * usual_interval_, ordinary_lateness);
  const Nanoseconds interval = std::clamp(now - std::exchange(last_tick_, now) - jitter, 0ns, longest);
  usual_interval_ += (interval - usual_interval_) / ticks_in_average;
  return {++ticks_, interval, jitter, longest, modules_.is_ready(), modules_.wants_marks()};
}

void WatchedProcess::tick(std::size_t processes, Nanoseconds jitter) {
  const PollingTraits& traits = context_.traits;
  const TimePoint start = context_.time.now();
  if (modules_.wants_marks() && !traits.has_cheap_module_mark) {
    if (!reading_marks_.is_due(start)) return;
    reading_marks_.done(start, start + modules_.listing_cost());
  }

  std::vector<WatchedThread*> busy;
  std::vector<WatchedThread*> watched;
  for (auto& [tid, thread] : threads_) {
    const ThreadPacer::Attention attention = thread.pacer().attention(start);
    if (attention == ThreadPacer::Attention::Busy) busy.push_back(&thread);
    if (attention == ThreadPacer::Attention::Watched) watched.push_back(&thread);
  }
  std::ranges::sort(watched, std::greater(),
                    [](const WatchedThread* thread) { return thread->pacer().watched_until(); });
  const Tick tick = next_tick(start, jitter);
  const Nanoseconds period = context_.governor.period() / static_cast<std::int64_t>(processes);
  look_at(watched, tick, scaled(period, traits.watch_share_of_period));

  look_at_overdue(tick, scaled(period, traits.idle_share_of_period));
  // The busy ones come last, because one that has been asked to stop is then waiting for prof. They take turns to be
  // first, because a stop can hand a CPU to the next.
  if (!busy.empty()) std::ranges::rotate(busy, busy.begin() + static_cast<std::ptrdiff_t>(tick.number % busy.size()));
  look_at(busy, tick, Nanoseconds::max());

  // Without a cheap mark, checking the modules is too slow to do at every tick, and is left to refresh().
  if (!modules_.is_ready() || (traits.has_cheap_module_mark && !held_.empty())) publish();
}

void WatchedProcess::look_at_overdue(const Tick& tick, Nanoseconds budget) {
  const TimePoint start = context_.time.now();
  if (start >= searches_until_ && !context_.sees_waits_by_stops() && !reading_idle_threads_.is_due(start)) return;

  std::vector<WatchedThread*> overdue;
  for (auto& [tid, thread] : threads_) {
    const ThreadPacer& pacer = thread.pacer();
    if (pacer.due() <= start && pacer.attention(start) != ThreadPacer::Attention::Busy) overdue.push_back(&thread);
  }
  std::ranges::sort(overdue, {}, [](const WatchedThread* thread) { return thread->pacer().due(); });
  look_at(overdue, tick, budget);
  reading_idle_threads_.done(start, context_.time.now());
}

// The first is looked at whatever the budget.
void WatchedProcess::look_at(const std::vector<WatchedThread*>& threads, const Tick& tick, Nanoseconds budget) {
  const TimePoint start = context_.time.now();
  for (WatchedThread* thread : threads) {
    if (std::optional<Stop> stop = thread->look(tick)) handle(std::move(*stop));
    if (context_.time.now() - start >= budget) return;
  }
}

void WatchedProcess::handle(Stop stop) {
  const auto thread = threads_.find(stop.tid);
  if (thread == threads_.end()) return;
  const bool has_mark = stop.module_mark.has_value();
  if (has_mark) rename_threads_after(modules_.publish_for_mark(*stop.module_mark, held_));
  thread->second.handle(std::move(stop));
  if (has_mark) modules_.release(held_);
}

void WatchedProcess::inspect_waits(Nanoseconds elapsed) {
  // No stop reads a module mark for these stacks, so while modules are changing they get a listing on either side.
  const bool is_unsettled = modules_.wants_marks();
  if (is_unsettled) publish();
  for (auto& [tid, thread] : threads_) thread.inspect_wait(elapsed);
  if (is_unsettled) publish();
}

void WatchedProcess::publish() {
  rename_threads_after(modules_.publish(held_));
  if (!modules_.take_has_grown()) return;
  // A wait's stack is read once, and may have been in a module that was not yet known.
  for (auto& [tid, thread] : threads_) thread.read_new_wait_again();
  modules_.release(held_);
}

void WatchedProcess::rename_threads_after(ModuleTracker::Program program) {
  if (program == ModuleTracker::Program::Same) return;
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
  read_clock();
}

void WatchedProcess::resume() {
  for (auto& [tid, thread] : threads_) thread.restart();
  list_threads(EarlierTime::Ignored);
  account_.leave_out_time_until(process_->clocks());
  last_tick_ = context_.time.now();
}

void WatchedProcess::finish() {
  if (!context_.is_paused) pause();
  account_.collect_from_threads();
  if (std::optional<Noted> doubt = has_ended() ? account_.doubt_about_end() : std::nullopt)
    context_.events.push({context_.time.now(), std::move(*doubt)});
  modules_.release(held_);
  context_.events.push({context_.time.now(), ProcessEnded{pid_}});
}

}  // namespace prof
