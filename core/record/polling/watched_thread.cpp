#include "core/record/polling/watched_thread.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;
using Attention = ThreadPacer::Attention;

// Longer than Linux's longest interval between two listings of threads, so that each spell of work meets one.
constexpr Nanoseconds lately = 250ms;
// With neither cycles nor context switches, a thread can wake and begin another wait without its clock showing it. So
// a waiting thread is stopped again this often.
constexpr Nanoseconds wait_recheck_interval = 40ms;
// A thread that has moved from one system call to another has run, for a time that is not known.
constexpr Nanoseconds guessed_work = 50us;
// Time off a CPU that a ptrace stop itself can account for.
constexpr Nanoseconds longest_hold = 150us;
constexpr Nanoseconds most_patience = 2ms;
constexpr Nanoseconds least_reported_ready = 100us;

CpuClocks baseline_of(PolledThread& thread, EarlierTime earlier) {
  return earlier == EarlierTime::Counted ? CpuClocks{} : thread.clocks().value_or(CpuClocks{});
}

SnapshotExtender extender_for(PolledThread& thread, const std::shared_ptr<InterpreterReader>& interpreter) {
  if (!interpreter) return {};
  return [interpreter, access = thread.access()](ThreadSnapshot& snapshot) {
    snapshot.interpreter = interpreter->read(access, snapshot);
  };
}

}  // namespace

// Where only a stop can show what a thread is doing, an old one is taken for idle until its clocks move. Attaching then
// stops no sleeper.
WatchedThread::WatchedThread(Pid pid, Tid tid, std::unique_ptr<PolledThread> thread, EarlierTime earlier,
                             PollingContext& context, const std::shared_ptr<InterpreterReader>& interpreter,
                             std::vector<Event>& out)
    : pid_(pid),
      tid_(tid),
      thread_(std::move(thread)),
      context_(context),
      out_(out),
      name_(thread_->name()),
      extend_(extender_for(*thread_, interpreter)),
      meter_(context.traits, baseline_of(*thread_, earlier)),
      pacer_(make_pacer(earlier == EarlierTime::Counted ? Attention::Busy : Attention::Idle)),
      weigher_(context.traits, calls_),
      waits_(pid, tid),
      last_look_(context.time.now()),
      free_since_(last_look_),
      last_reading_began_(last_look_),
      last_reading_(last_look_) {
  context.events.push({last_look_, ThreadStarted{pid, tid, name_}});
}

ThreadPacer WatchedThread::make_pacer(Attention start) const {
  const bool looks_are_harmless = context_.traits.tells_state || context_.traits.clock == ClockKind::Exact;
  if (start == Attention::Idle && looks_are_harmless) start = Attention::Busy;
  return {context_.time.now(), start, context_.traits.longest_idle_interval};
}

bool WatchedThread::was_active_lately(TimePoint now) const { return now - pacer_.last_active() <= lately; }

void WatchedThread::update_name() {
  std::string name = thread_->name();
  if (name.empty() || name == name_) return;
  name_ = std::move(name);
  context_.events.push({context_.time.now(), ThreadRenamed{pid_, tid_, name_}});
}

ThreadMeter::Gain WatchedThread::take_reading(const std::optional<CpuClocks>& clocks, TimePoint asked_at,
                                              bool was_watched) {
  if (!clocks) return {};
  const ThreadMeter::Gain gain = meter_.read(*clocks);
  last_reading_began_ = asked_at;
  last_reading_ = context_.time.now();
  weigher_.add_time(gain.cpu, was_watched);
  if (gain.has_run) pacer_.saw_work(context_.time.now(), gain.cpu.total());
  if (context_.samples_waits) unreported_ready_ += gain.ready;
  return gain;
}

std::optional<Stop> WatchedThread::look(const Tick& tick) {
  const bool was_watched = std::exchange(last_tick_, tick.number) + 1 == tick.number;
  last_visit_ = context_.time.now();
  if (thread_->is_stop_pending()) return std::nullopt;
  const ThreadMeter::Gain gain = take_reading(thread_->clocks(), last_visit_, was_watched);
  const TimePoint now = context_.time.now();
  pacer_.looked(now);

  // On Linux the state is a second file to read, and a thread that has not run since it was blocked is of no interest.
  const std::optional<ThreadState> state_before = request_.state;
  const bool sleeps_on = context_.traits.reads_blocked_stacks && state_before == ThreadState::Blocked && !gain.has_run;
  const Nanoseconds since_look = now - std::exchange(last_look_, now);
  const Nanoseconds since_free = now - std::exchange(free_since_, now);
  request_ = {
      .time = now,
      .state = sleeps_on ? state_before : thread_->state(),
      .running_worth = was_watched ? std::clamp(since_free - tick.jitter, 0ns, tick.longest_worth) : tick.interval,
      // A gap in the watch is not all waiting if it ran meanwhile.
      .waiting_worth = was_watched ? since_look : std::max(since_look - gain.cpu.total(), 0ns)};
  weigher_.begin_look();
  request_.room = tick.longest_worth - request_.running_worth;
  if (was_watched) share_delay(request_.running_worth - context_.governor.period());
  if (auto weights = weigher_.settle(now, context_.governor.period()))
    out_.push_back({now, SamplesWeighed{tid_, std::move(*weights)}});

  if (tick.may_stop && (may_be_running(gain.has_run, state_before) || must_stop_to_see_wait(gain.has_run)))
    return stop(tick);
  if (!gain.has_run && last_stop_.time >= now - since_look) calls_.add_idle_look(since_look);
  if (!context_.sees_waits_by_stops()) return std::nullopt;
  if (request_.state.value_or(ThreadState::Blocked) != ThreadState::Blocked) waits_.end_wait(now, out_);
  if (request_.state == ThreadState::Ready) unreported_ready_ += request_.waiting_worth;
  if (waits_.is_waiting()) waits_.extend_wait(now, request_.waiting_worth, out_);
  return std::nullopt;
}

// A look stands for the time since the one before. But prof is often late because the thread has woken and taken its
// CPU, and all such delays would then go to the code that runs next: from the start of a burst to its end, and from
// there to the wait. So the looks on either side of a delay get half of it each.
void WatchedThread::share_delay(Nanoseconds delay) {
  const Nanoseconds half = std::min(delay / 2, request_.waiting_worth);
  if (half <= 0ns) return;
  request_.running_worth -= half;
  request_.waiting_worth -= half;
  if (!weigher_.give_to_look_before(half) && context_.sees_waits_by_stops() && waits_.is_waiting())
    waits_.extend_wait(request_.time, half, out_);
}

// The time from the look until the stop began, in which a worker had to wake.
void WatchedThread::add_delay_before(const Stop& stop) {
  const Nanoseconds delay = std::clamp(stop.time - request_.time, 0ns, std::max(request_.room, 0ns));
  request_.running_worth += delay;
  request_.waiting_worth += delay;
  last_look_ = std::max(last_look_, request_.time + delay);
  share_delay(delay);
}

bool WatchedThread::may_be_running(bool has_run, std::optional<ThreadState> state_before) const {
  const ClockKind clock = context_.traits.clock;
  if (request_.state == ThreadState::Ready) {
    // When every CPU is busy, prof takes one to look, and so always finds that one's thread waiting for it.
    return has_run || (clock != ClockKind::Exact && state_before != ThreadState::Blocked);
  }
  if (request_.state) return request_.state != ThreadState::Blocked;
  if (clock == ClockKind::Exact) return has_run;
  // A clock that is charged at ticks can stand still for good under a thread that works between them.
  return clock == ClockKind::ChargedAtTicks || pacer_.attention(request_.time) != Attention::Idle;
}

bool WatchedThread::must_stop_to_see_wait(bool has_run) const {
  if (!context_.sees_waits_by_stops() || request_.state.value_or(ThreadState::Blocked) != ThreadState::Blocked)
    return false;
  const bool shows_every_run = meter_.last().cycle_time || meter_.last().switches;
  return !waits_.is_waiting() || has_run ||
         (!shows_every_run && request_.time - last_stop_.time > wait_recheck_interval);
}

std::optional<Stop> WatchedThread::stop(const Tick& tick) {
  StopRequest request{.with_module_mark = tick.with_module_mark, .extend = extend_};
  if (request_.state != ThreadState::Running)
    request.patience = std::min(context_.governor.period() / 2, most_patience);
  StopResult result = thread_->stop(request);
  if (auto* stop = std::get_if<Stop>(&result)) return std::move(*stop);

  // A thread that is ending refuses in the same way as one that is protected.
  auto* failure = std::get_if<StopFailed>(&result);
  if (failure && !failure->reason.empty() && thread_->state() != ThreadState::Blocked) {
    was_refused_ = true;
    context_.events.push({{}, Noted{std::move(failure->reason), Noted::Kind::Obstacle}});
  }
  return std::nullopt;
}

bool WatchedThread::has_not_slept_before(const Stop& stop) const {
  if (!stop.exact_clocks || !last_stop_.exact_clocks) return false;
  const auto awake = [](const CpuClocks& clocks) { return clocks.best().total() + clocks.ready.value_or(0ns); };
  return stop.time - last_stop_.time - (awake(*stop.exact_clocks) - awake(*last_stop_.exact_clocks)) < longest_hold;
}

// A thread that prof itself took the CPU from is ready too, but it stops at once.
bool WatchedThread::was_off_cpu(const Stop& stop, bool was_kept_waiting) const {
  if (context_.traits.system == System::Windows)
    return request_.state == ThreadState::Ready && (was_kept_waiting || stop.site == StopSite::WaitingCall);
  return stop.exact_clocks && stop.exact_clocks->switches != meter_.last().switches &&
         stop.exact_clocks->best().total() - meter_.last().best().total() < longest_hold;
}

CpuUse WatchedThread::judge(const Stop& stop, bool was_kept_waiting) {
  const CpuUse use = judge_stop({.site = stop.site,
                                 .state = request_.state,
                                 .was_off_cpu = was_off_cpu(stop, was_kept_waiting),
                                 .has_not_slept = has_not_slept_before(stop)});
  if (context_.traits.clock != ClockKind::ChargedAtTicks) return use;
  // No clock will take back what a thread is given that was waiting for a CPU, or that got one from an earlier stop.
  if (was_kept_waiting || context_.found_running >= context_.traits.cpus) return CpuUse::None;
  if (use == CpuUse::Running) ++context_.found_running;
  return use;
}

void WatchedThread::handle(Stop stop) {
  TickGovernor& governor = context_.governor;
  const bool was_kept_waiting = stop.length && governor.is_unusually_long(*stop.length);
  if (stop.length) {
    governor.add_stop(*stop.length);
    add_delay_before(stop);
  }
  const CpuUse use = judge(stop, was_kept_waiting);
  if (was_kept_waiting && context_.sees_waits_by_stops() && request_.state == ThreadState::Ready)
    unreported_ready_ += *stop.length;

  if (context_.traits.system == System::Linux) {
    // It stops on its way out of the kernel, so the ticks that have passed since it was asked found it in this call.
    const ThreadMeter::Gain gain = take_reading(stop.exact_clocks, stop.time, true);
    request_.running_worth += std::clamp(last_visit_ - request_.time - gain.ready, 0ns, gain.cpu.total());
    free_since_ = std::min(stop.time, std::max(last_visit_, request_.time) + gain.ready);
  } else if (!was_kept_waiting) {
    free_since_ = stop.time + stop.length.value_or(0ns) / 2;  // it is held for only the later part of a stop
  } else {
    // If this is no sample, the next stands for a whole tick like any other.
    free_since_ = use == CpuUse::None ? last_visit_ : stop.time + *stop.length;
  }
  meter_.add_stop(governor.usual_stop());

  const bool is_first = last_stop_.time == TimePoint{};
  const bool has_moved = !is_first && stop.snapshot.registers.values != last_stop_.registers.values;
  if (context_.traits.clock != ClockKind::Exact && (use == CpuUse::Running || has_moved))
    pacer_.saw_work(stop.time, use == CpuUse::Running ? request_.running_worth : guessed_work);
  const CallSites::Site site =
      calls_.add_stop(stop, stop.time - last_stop_.time, counted().system - last_stop_.kernel_time);
  last_stop_ = {stop.time, stop.snapshot.registers, stop.exact_clocks, counted().system};
  add_samples(std::move(stop), use, site);
}

void WatchedThread::add_samples(Stop stop, CpuUse use, CallSites::Site site) {
  SampledStack stack = CapturedStack{std::move(stop.snapshot)};
  SampleWeigher::Look look{
      .time = stop.time, .worth = request_.running_worth, .is_in_waiting_call = stop.site == StopSite::WaitingCall};
  if (use == CpuUse::Unclear) look.call = site;

  if (request_.state == ThreadState::Blocked) {
    // If it has woken since, its stack is no longer that of the wait.
    const bool has_woken = stop.site == StopSite::UserCode;
    waits_.begin_wait(stop.time, request_.waiting_worth, has_woken ? UnseenWait{} : std::move(stack), out_);
    if (has_woken) waits_.end_wait(stop.time, out_);
    return;
  }
  if (context_.sees_waits_by_stops() && use == CpuUse::Unclear) {
    look.waiting_worth = request_.waiting_worth;
    waits_.begin_wait(stop.time, 0ns, std::exchange(stack, SameStackAs{stop.time}), out_);
  } else if (context_.sees_waits_by_stops()) {
    waits_.end_wait(stop.time, out_);
  }

  if (use == CpuUse::None) return;
  weigher_.add(look);
  out_.push_back({stop.time, Sampled{pid_, tid_, running_time, WeighedLater{}, std::move(stack)}});
}

void WatchedThread::inspect_wait(Nanoseconds elapsed) {
  if (!thread_->is_stop_pending()) waits_.inspect(*thread_, extend_, context_.time, elapsed, out_);
}

void WatchedThread::read_new_wait_again() {
  const TimePoint now = context_.time.now();
  if (waits_.began_after(now - lately)) waits_.end_wait(now, out_);
}

void WatchedThread::mark_process_reading() {
  const TimePoint now = context_.time.now();
  // Before its first look, an old thread is only assumed to be idle.
  const bool may_have_run =
      last_tick_ == 0 || thread_->is_stop_pending() || pacer_.attention(last_reading_) == Attention::Busy;
  process_reading_ = {now, counted().total(), may_have_run ? now - last_reading_began_ : 0ns};
}

// Time that has been reported as unseen cannot be taken back, so this errs on the high side until the thread's end.
Nanoseconds WatchedThread::counted_late() const {
  if (!is_settled_ && process_reading_.unread > 0ns) return process_reading_.unread;
  const Nanoseconds most_used_since = std::max(last_reading_ - process_reading_.time, 0ns);
  return std::max(counted().total() - process_reading_.counted - most_used_since, 0ns);
}

Nanoseconds WatchedThread::withheld() const {
  const Nanoseconds unsettled = counted().total() - weigher_.settled();
  if (context_.traits.clock == ClockKind::ChargedAtTicks) return unsettled;  // the samples have the last word
  // The process's clock already has what the thread's user and kernel clocks have rounded off.
  const bool may_claim_rounding = context_.traits.clock == ClockKind::RoundedDown && !is_settled_ &&
                                  pacer_.attention(context_.time.now()) != Attention::Idle;
  return std::max(unsettled + (may_claim_rounding ? 2 * context_.traits.clock_step : 0ns), 0ns);
}

void WatchedThread::report_use(CpuUsed::OfProcess& process,
                               std::vector<std::pair<UnseenCause, Nanoseconds>>& out_of_sight) {
  if (unreported_ready_ >= least_reported_ready)
    out_.push_back({context_.time.now(), WasReady{pid_, tid_, std::exchange(unreported_ready_, {})}});
  const Nanoseconds gain = weigher_.settled() - std::exchange(reported_, weigher_.settled());
  if (gain == 0ns) return;
  process.threads.push_back({tid_, gain});
  const Nanoseconds in_kernel = weigher_.take_unclaimed_kernel_time();
  if (std::exchange(was_refused_, false)) {
    out_of_sight.emplace_back(UnseenCause::Refused, gain);
  } else if (in_kernel > 0ns && !context_.traits.tells_state) {
    out_of_sight.emplace_back(UnseenCause::AroundWaits, in_kernel);
  }
}

void WatchedThread::settle() {
  const TimePoint now = context_.time.now();
  take_reading(thread_->clocks(), now, pacer_.attention(now) != Attention::Idle);
  out_.push_back({now, SamplesWeighed{tid_, weigher_.settle_for_good()}});
  is_settled_ = true;
  if (context_.sees_waits_by_stops() && waits_.is_waiting()) waits_.extend_wait(now, now - last_look_, out_);
  waits_.end_wait(now, out_);
}

void WatchedThread::restart() {
  const TimePoint now = context_.time.now();
  const CpuClocks clocks = thread_->clocks().value_or(meter_.last());
  const bool is_in_use = clocks.best() != meter_.last().best() || pacer_.attention(now) != Attention::Idle;
  meter_.restart(clocks);
  pacer_ = make_pacer(is_in_use ? Attention::Watched : Attention::Idle);
  last_look_ = free_since_ = now;
  request_.state.reset();
  is_settled_ = false;
}

}  // namespace prof
