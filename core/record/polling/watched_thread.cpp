#include "core/record/polling/watched_thread.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

// Longer than Linux's longest interval between two listings of threads, so that each spell of work meets one.
constexpr Nanoseconds lately = 250ms;
// Without a count of cycles, a thread can wake and begin another wait without its clock showing it. So a waiting
// thread is stopped again this often.
constexpr Nanoseconds wait_recheck_interval = 40ms;

ThreadClocks baseline_of(PolledThread& thread, EarlierTime earlier) {
  return earlier == EarlierTime::Counted ? ThreadClocks{} : thread.clocks().value_or(ThreadClocks{});
}

}  // namespace

WatchedThread::WatchedThread(Pid pid, Tid tid, std::unique_ptr<PolledThread> thread, EarlierTime earlier,
                             PollingContext& context, std::vector<Event>& out)
    : pid_(pid),
      tid_(tid),
      thread_(std::move(thread)),
      context_(context),
      out_(out),
      name_(thread_->name()),
      pacer_(make_pacer(baseline_of(*thread_, earlier), earlier == EarlierTime::Counted)),
      weigher_(pacer_.clocks().cpu.total()),
      waits_(pid, tid),
      last_poll_(context.time.now()) {
  context.events.push({last_poll_, ThreadStarted{pid, tid, name_}});
}

// Where only a stop can show what a thread is doing, it is taken for idle until its clocks move. Attaching then stops
// no sleeper.
ThreadPacer WatchedThread::make_pacer(const ThreadClocks& baseline, bool is_known_busy) const {
  const bool is_busy = is_known_busy || context_.traits.tells_if_runnable;
  return {context_.time.now(), baseline, is_busy ? ThreadPacer::Start::Busy : ThreadPacer::Start::Idle,
          context_.traits.longest_idle_interval};
}

bool WatchedThread::was_active_lately(TimePoint now) const {
  return !is_idle() || now - pacer_.last_active() <= lately;
}

void WatchedThread::update_name() {
  std::string name = thread_->name();
  if (name.empty() || name == name_) return;
  name_ = std::move(name);
  context_.events.push({context_.time.now(), ThreadRenamed{pid_, tid_, name_}});
}

void WatchedThread::read_clocks() {
  const CpuTime before = pacer_.clocks().cpu;
  ThreadClocks clocks = thread_->clocks().value_or(pacer_.clocks());
  // A reading that went back would later be counted twice.
  clocks.cpu = {std::max(clocks.cpu.user, before.user), std::max(clocks.cpu.system, before.system)};
  used_ = used_ + (clocks.cpu - before);
  pacer_.observe(context_.time.now(), clocks);
  if (!context_.traits.has_exact_clocks) weigher_.observe(clocks.cpu.total());
}

void WatchedThread::poll(bool may_stop) {
  if (thread_->is_stop_pending()) return;
  read_clocks();
  const TimePoint now = context_.time.now();
  poll_interval_ = now - std::exchange(last_poll_, now);

  const bool may_be_running = !is_idle() && thread_->is_runnable().value_or(true);
  if (may_stop && (may_be_running || must_stop_to_see_wait())) {
    stop();
  } else if (!context_.traits.reads_blocked_stacks && waits_.is_waiting()) {
    waits_.extend_wait(now, poll_interval_, out_);
  }

  // A thread is seen to wake only once it has run, so its first sample favours the end of a burst. The time that it
  // has run so far waits for the samples that follow.
  if (pacer_.has_just_woken()) return;
  if (std::optional<SampleWeigher::Weights> weights = weigher_.settle(now)) report(std::move(*weights));
}

bool WatchedThread::must_stop_to_see_wait() const {
  if (!context_.samples_waits || context_.traits.reads_blocked_stacks) return false;
  return !waits_.is_waiting() || (!pacer_.clocks().cycles && last_poll_ - last_stop_ > wait_recheck_interval);
}

void WatchedThread::stop() {
  last_stop_ = context_.time.now();
  StopResult result = thread_->stop();
  if (auto* stop = std::get_if<Stop>(&result)) return handle(std::move(*stop));

  // A thread that is ending refuses in the same way as one that is protected.
  auto* failure = std::get_if<StopFailed>(&result);
  if (failure && !failure->reason.empty() && thread_->is_runnable().value_or(true))
    context_.events.push({{}, Noted{std::move(failure->reason)}});
}

void WatchedThread::handle(Stop stop) {
  if (stop.length) context_.governor.add_stop(*stop.length);
  const StopVerdict verdict =
      judge_stop({.site = stop.site,
                  .is_unmoved = stop.snapshot.registers.values == last_registers_.values,
                  .is_idle = is_idle(),
                  .was_runnable = context_.traits.tells_if_runnable,  // or it would not have been stopped
                  .was_switched_in = stop.exact_clocks && stop.exact_clocks->switches != pacer_.clocks().switches});
  last_registers_ = stop.snapshot.registers;
  if (context_.traits.has_exact_clocks) {
    charge_exactly(std::move(stop), verdict.cpu_use);
  } else {
    charge_later(std::move(stop), verdict);
  }
}

void WatchedThread::charge_exactly(Stop stop, CpuUse use) {
  if (use != CpuUse::Running || !stop.exact_clocks) return;
  const Nanoseconds weight = weigher_.weigh_now(stop.exact_clocks->cpu.total());
  if (weight == 0ns) return;
  out_.push_back(
      {stop.time, Sampled{pid_, tid_, running_time, weight.count(), CapturedStack{std::move(stop.snapshot)}}});
}

void WatchedThread::charge_later(Stop stop, StopVerdict verdict) {
  if (verdict.cpu_use == CpuUse::Running) pacer_.saw_running(stop.time);
  if (!pacer_.may_have_run()) verdict.cpu_use = CpuUse::None;
  if (verdict.cpu_use == CpuUse::Running && pacer_.has_just_woken()) verdict.cpu_use = CpuUse::Unclear;  // see poll()

  SampledStack stack = CapturedStack{std::move(stop.snapshot)};
  if (context_.samples_waits && verdict.is_blocked) {
    waits_.begin_wait(stop.time, poll_interval_, std::exchange(stack, SameStackAs{stop.time}), out_);
  } else {
    waits_.end_wait(stop.time, out_);
  }
  if (verdict.cpu_use == CpuUse::None) return;
  weigher_.add_sample(stop.time, verdict.cpu_use);
  out_.push_back({stop.time, Sampled{pid_, tid_, running_time, WeighedLater{}, std::move(stack)}});
}

void WatchedThread::report(SampleWeigher::Weights weights) {
  const TimePoint now = context_.time.now();
  out_.push_back({now, SamplesWeighed{tid_, std::move(weights.samples)}});
  if (weights.unseen > 0ns) out_.push_back({now, Sampled{pid_, tid_, running_time, weights.unseen.count(), NoStack{}}});
}

void WatchedThread::settle() {
  read_clocks();
  if (!context_.traits.has_exact_clocks) report(weigher_.settle_for_good());
  waits_.end_wait(context_.time.now(), out_);
}

void WatchedThread::restart() {
  pacer_ = make_pacer(thread_->clocks().value_or(pacer_.clocks()), !is_idle());
  weigher_ = SampleWeigher(pacer_.clocks().cpu.total());
  last_poll_ = context_.time.now();
}

}  // namespace prof
