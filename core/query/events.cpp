#include "core/query/events.h"

#include <fmt/core.h>

#include "core/query/cost.h"
#include "core/query/quantity.h"

namespace prof {
namespace {

constexpr double notable_share = 0.05;

// Each thread has a period under way on each CPU, and what it has of that when it ends is in no sample.
std::optional<std::string> shortfall_note(const Profile& profile, const Metric& event, std::int64_t sampled) {
  const std::int64_t counted = event.counted.value_or(sampled);
  if (share(sampled - counted, counted) > notable_share) {
    return fmt::format(
        "the samples of {} add up to {:.0f}% more than the counter has; give a fixed period, with -e {}:PERIOD",
        event.name, 100 * share(sampled - counted, counted), event.name);
  }
  // Losses come in bursts, so even a few can be much of one function's count. They are counted for all events together.
  const std::uint64_t lost = profile.totals.lost_event_samples;
  if (lost > 0 && !event.counted)
    return fmt::format("{} samples of events were lost: give a longer period, as in {}:PERIOD", lost, event.name);
  const bool has_lost_some = lost > 0 && counted - sampled >= event.period.value_or(1);
  if (!has_lost_some && share(counted - sampled, counted) <= notable_share) return std::nullopt;
  const std::string cure = has_lost_some
                               ? fmt::format("{} samples of events were lost: give a longer period", lost)
                               : "A thread's last events, short of a period, are never sampled: give a shorter period";
  return fmt::format(
      "{} of the {} {} ({:.1f}%) are in no sample, so any function may have had more. {}, with -e {}:PERIOD",
      grouped_digits(counted - sampled), grouped_digits(counted), event.name, 100 * share(counted - sampled, counted),
      cure, event.name);
}

}  // namespace

std::vector<MetricId> event_ids(const Profile& profile) {
  std::vector<MetricId> ids;
  for (const MetricId id : profile.metrics.ids()) {
    if (is_event(id)) ids.push_back(id);
  }
  return ids;
}

std::optional<MetricId> find_event(const Profile& profile, std::string_view name) {
  for (const MetricId id : event_ids(profile)) {
    if (profile.metrics[id].name == name) return id;
  }
  return std::nullopt;
}

EventTotal event_total(const Profile& profile, MetricId event) {
  EventTotal total{event};
  for (const Sample& sample : profile.samples) {
    if (sample.metric != event) continue;
    ++total.samples;
    total.sampled += scaled_value(profile, sample);
  }
  return total;
}

std::string counter_text(const Profile& profile, MetricId event) {
  const Metric& metric = profile.metrics[event];
  if (!metric.counted) return {};
  const bool is_exact = metric.counted_share == 1 && metric.throttled == 0;
  return fmt::format("the counter has {}{}{}", is_exact ? "" : "about ", grouped_digits(*metric.counted),
                     profile.info.covers_kernel ? "" : " in user mode");
}

std::vector<std::string> event_notes(const Profile& profile, const EventTotal& total) {
  const Metric& event = profile.metrics[total.metric];
  std::vector<std::string> notes;
  if (event.counted_share == 0) {
    notes.push_back(
        fmt::format("{} never got a hardware counter, so its figures mean nothing; record fewer events at a time, and "
                    "end other profilers",
                    event.name));
  } else if (event.counted_share < 1) {
    notes.push_back(
        fmt::format("{} had a hardware counter for only {:.0f}% of the time, so its figures are scaled up; record "
                    "fewer events at a time",
                    event.name, 100 * event.counted_share));
  }
  if (event.throttled > 0) {
    notes.push_back(
        fmt::format("the kernel throttled {}, so {} of them are an estimate; give a longer period, with -e {}:PERIOD",
                    event.name, grouped_digits(event.throttled), event.name));
  }
  if (std::optional<std::string> note = shortfall_note(profile, event, total.sampled))
    notes.push_back(std::move(*note));
  if (event.has_skid)
    notes.push_back(fmt::format(
        "this CPU does not tell the exact instruction for {}, so its samples can be a few lines late", event.name));
  return notes;
}

}  // namespace prof
