#include "core/record/polling/sample_weigher.h"

#include <algorithm>

namespace prof {
namespace {

using namespace std::chrono_literals;

// Samples that wait for a weight are not in the file yet, and a killed recorder should lose little.
constexpr Nanoseconds longest_wait_for_step = 400ms;
// Time that no sample can take is kept for the next ones, up to this much. More than that is called unseen.
constexpr Nanoseconds most_kept_for_later = 250ms;
// At the end, up to two steps of Windows' clock can be rounding rather than work.
constexpr Nanoseconds most_taken_for_rounding = 32ms;

}  // namespace

Nanoseconds SampleWeigher::weigh_now(Nanoseconds clock) {
  clock_ = std::max(clock_, clock);
  return clock_ - std::exchange(given_out_, clock_);
}

void SampleWeigher::observe(Nanoseconds clock) {
  if (clock <= clock_) return;
  clock_ = clock;
  has_stepped_ = true;
}

void SampleWeigher::add_sample(TimePoint time, CpuUse use) {
  if (use != CpuUse::None) pending_.push_back({time, use});
}

std::optional<SampleWeigher::Weights> SampleWeigher::settle(TimePoint now) {
  const bool is_overdue = !pending_.empty() && now - pending_.front().time > longest_wait_for_step;
  if (!has_stepped_ && !is_overdue) return std::nullopt;
  return share_out(most_kept_for_later);
}

SampleWeigher::Weights SampleWeigher::settle_for_good() { return share_out(most_taken_for_rounding); }

SampleWeigher::Weights SampleWeigher::share_out(Nanoseconds most_carried_over) {
  has_stepped_ = false;
  // Unclear samples are charged only if no sample that was seen running can explain the step.
  const auto is_unclear = [](const Pending& sample) { return sample.use == CpuUse::Unclear; };
  if (!std::ranges::all_of(pending_, is_unclear)) std::erase_if(pending_, is_unclear);

  // The shares are equal. Weighing each sample by the cycles since the tick before would favour the end of a burst,
  // because its first sample comes only part of a period after its start.
  Weights weights;
  auto samples_left = static_cast<std::int64_t>(pending_.size());
  for (const Pending& sample : std::exchange(pending_, {})) {
    const Nanoseconds weight = (clock_ - given_out_) / samples_left--;
    given_out_ += weight;
    if (weight > 0ns) weights.samples.emplace_back(sample.time, weight);
  }
  if (clock_ - given_out_ > most_carried_over) weights.unseen = clock_ - std::exchange(given_out_, clock_);
  return weights;
}

}  // namespace prof
