#include "core/record/polling/sample_weigher.h"

#include <algorithm>

#include "core/query/cost.h"
#include "core/record/polling/scaled.h"

namespace prof {
namespace {

using namespace std::chrono_literals;

// Samples that wait for a weight are not in the file yet, and a killed recorder should lose little.
constexpr Nanoseconds batch_length = 200ms;
constexpr std::size_t batch_size = 200;

// How many ticks meet a thread's bursts is a matter of chance, so the balance may swing by this much either way.
constexpr int periods_of_swing = 10;
// But the samples never add up to more than this over the clock.
constexpr double most_excess = 0.02;
constexpr double most_raise = 0.05;
// A batch of this many samples is moved half way to its clock. If a lone sample were moved all the way, one that met a
// short burst would be cut down to that burst, and nothing would stand for the like bursts that were missed.
constexpr double samples_for_half_correction = 16;
// A delay of over twice this could hide a whole function, whose time is then better unseen than another's.
constexpr Nanoseconds longest_claim = 4ms;
constexpr int kernel_steps_kept = 3;
constexpr int kernel_ticks_of_swing = 8;

}  // namespace

void SampleWeigher::add_time(CpuTime gain, bool was_watched) {
  if (was_watched || traits_.clock != ClockKind::ChargedAtTicks) kernel_balance_ += gain.system;
  if (traits_.clock != ClockKind::ChargedAtTicks) {
    balance_ += gain.total();
  } else if (!was_watched) {
    // Such a clock is itself a sampler, and a worse one. It counts only for the time in which prof was not looking.
    settled_ += gain.total();
  }
}

void SampleWeigher::begin_look() {
  found_before_ = std::exchange(found_, Found::Nothing);
  given_to_look_before_ = {};
}

bool SampleWeigher::give_to_look_before(Nanoseconds half) {
  given_to_look_before_ += half;
  if (found_before_ == Found::Nothing || pending_.empty()) return false;
  Look& before = pending_.back();
  before.worth += half;
  if (before.waiting_worth > 0ns) before.waiting_worth += half;
  if (found_before_ == Found::Running) before.claim += half;  // until this look is found running too
  return true;
}

void SampleWeigher::add(Look look) {
  found_ = look.call ? Found::Call : Found::Running;
  if (found_ == Found::Running && found_before_ != Found::Running) look.claim = given_to_look_before_;
  if (found_ == Found::Running && found_before_ == Found::Running && !pending_.empty())
    pending_.back().claim -= given_to_look_before_;
  pending_.push_back(look);
}

Nanoseconds SampleWeigher::grant_claims(Nanoseconds spare) {
  Nanoseconds claimed{};
  for (Look& look : pending_) {
    if (look.claim > longest_claim) look.claim = {};
    claimed += look.claim;
  }
  const Nanoseconds granted = std::clamp(spare, 0ns, claimed);
  for (Look& look : pending_) look.worth += scaled(look.claim, share(granted, claimed));
  return granted;
}

std::optional<std::vector<SampleWeight>> SampleWeigher::settle(TimePoint now, Nanoseconds period) {
  const Nanoseconds swing = periods_of_swing * period;
  std::optional<std::vector<SampleWeight>> weights;
  if (!pending_.empty()) {
    if (now - pending_.front().time < batch_length && pending_.size() < batch_size) return std::nullopt;
    // The present look may yet find it running.
    if (found_before_ == Found::Running) pending_.back().claim -= given_to_look_before_;
    weights = weigh_batch(std::min(swing, scaled(settled_ + balance_, most_excess)));
  }
  write_off(balance_ - swing);
  return weights;
}

std::vector<SampleWeight> SampleWeigher::settle_for_good() {
  std::vector<SampleWeight> weights = weigh_batch(0ns);
  give_up_kernel_time(std::max(std::exchange(kernel_balance_, {}), 0ns));
  write_off(balance_);
  return weights;
}

std::vector<SampleWeight> SampleWeigher::weigh_batch(Nanoseconds most_overdrawn) {
  Nanoseconds surely_running{};
  Nanoseconds in_calls{};
  Nanoseconds around_waits{};
  std::size_t samples = 0;
  for (Look& look : pending_) {
    if (look.call) {
      const Nanoseconds if_busy = std::exchange(look.worth, scaled(look.worth, calls_.busy_share(*look.call)));
      if (!look.is_in_waiting_call) doubted_ += if_busy - look.worth;
      around_waits += std::max(scaled(if_busy, calls_.kernel_share(*look.call)) - look.worth, 0ns);
    }
    (look.call ? in_calls : surely_running) += look.worth;
    samples += look.worth > 0ns ? 1 : 0;
  }
  // A kernel clock that is charged at ticks swings around the truth, so it may be overdrawn for a while.
  const Nanoseconds credit =
      traits_.clock == ClockKind::ChargedAtTicks ? kernel_ticks_of_swing * traits_.clock_step : 0ns;
  const Nanoseconds busy_in_calls = std::min(in_calls, kernel_balance_ + credit);
  const Nanoseconds kept_for_calls =
      std::min(kernel_balance_ - busy_in_calls, kernel_steps_kept * traits_.clock_step + credit);
  give_up_kernel_time(std::exchange(kernel_balance_, kept_for_calls) - busy_in_calls - kept_for_calls);

  // Otherwise that time would leave room for the other samples to be too heavy.
  if (traits_.clock != ClockKind::ChargedAtTicks) {
    write_off(std::min({around_waits, unclaimed_kernel_time_, balance_}));
    surely_running += grant_claims(balance_ + rounding() - unclaimed_kernel_time_ - surely_running - busy_in_calls);
  }

  const Nanoseconds worth = surely_running + busy_in_calls;
  const double correction = share(corrected(worth, samples, most_overdrawn), worth);
  std::vector<SampleWeight> weights;
  for (const Look& look : std::exchange(pending_, {})) {
    const Nanoseconds running = scaled(look.worth, correction * (look.call ? share(busy_in_calls, in_calls) : 1));
    // The cost of entering and leaving a wait is unseen time, and so is not waiting too.
    const Nanoseconds in_kernel = look.call ? scaled(look.waiting_worth, calls_.overhead_share(*look.call)) : 0ns;
    weights.push_back({look.time, running, std::max(look.waiting_worth - std::max(running, in_kernel), 0ns)});
    if (traits_.clock != ClockKind::ChargedAtTicks) balance_ -= running;
    settled_ += running;
  }
  return weights;
}

// User and kernel time are each rounded down, by half a step on average.
Nanoseconds SampleWeigher::rounding() const {
  return traits_.clock == ClockKind::RoundedDown ? traits_.clock_step : 0ns;
}

Nanoseconds SampleWeigher::corrected(Nanoseconds worth, std::size_t samples, Nanoseconds most_overdrawn) const {
  if (traits_.clock == ClockKind::ChargedAtTicks) return worth;
  const Nanoseconds by_clock = std::clamp(worth, balance_, balance_ + rounding());
  const auto count = static_cast<double>(samples);
  const Nanoseconds moved = worth + scaled(by_clock - worth, count / (count + samples_for_half_correction));
  return std::max(std::min({moved, scaled(worth, 1 + most_raise), balance_ + rounding() + most_overdrawn}), 0ns);
}

void SampleWeigher::give_up_kernel_time(Nanoseconds time) {
  unclaimed_kernel_time_ += time;
  if (traits_.clock != ClockKind::ChargedAtTicks) return;
  // With neither states nor a sound clock, nothing else would show a busy call that was taken for a blocked one.
  const Nanoseconds missed = std::min(time, doubted_);
  doubted_ -= missed;
  balance_ += missed;
}

void SampleWeigher::write_off(Nanoseconds time) {
  if (time <= 0ns) return;
  balance_ -= time;
  settled_ += time;
  const Nanoseconds in_kernel = std::min(time, unclaimed_kernel_time_);
  unclaimed_kernel_time_ -= in_kernel;
  written_off_in_kernel_ += in_kernel;
}

}  // namespace prof
