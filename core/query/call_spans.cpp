#include "core/query/call_spans.h"

#include <algorithm>

namespace prof {

CallSpans::CallSpans(const Profile& profile, std::span<const SlowCall> calls) : profile_(profile) {
  std::vector<SlowCall> in_order(calls.begin(), calls.end());
  std::ranges::sort(in_order, {}, [](const SlowCall& call) { return std::pair(call.tid, call.start); });
  for (const SlowCall& call : in_order) {
    if (!spans_.empty() && spans_.back().tid == call.tid && call.start <= spans_.back().end) {
      spans_.back().end = std::max(spans_.back().end, call.end());
    } else {
      spans_.push_back({call.tid, call.start, call.end()});
    }
  }
  for (const Sample& sample : profile.samples) {
    if (sample.metric != waiting_time) continue;
    if (const Span* span = span_at(sample.thread, sample.time))
      waits_in_spans_.emplace(span - spans_.data(), sample.stack);
  }
}

std::vector<CallSpans::Span>::const_iterator CallSpans::first_ending_from(Tid tid, Nanoseconds time) const {
  return std::ranges::lower_bound(spans_, std::pair(tid, time), {},
                                  [](const Span& span) { return std::pair(span.tid, span.end); });
}

const CallSpans::Span* CallSpans::span_at(ThreadId thread, Nanoseconds time) const {
  const Tid tid = profile_.threads[thread].tid;
  const auto span = first_ending_from(tid, time);
  return span != spans_.end() && span->tid == tid && span->start <= time ? &*span : nullptr;
}

Nanoseconds CallSpans::part_of(const Sample& wait, Nanoseconds from, Nanoseconds to) const {
  const Tid tid = profile_.threads[wait.thread].tid;
  from = std::max(from, wait.time - wait.duration());
  to = std::min(to, wait.time);
  Nanoseconds part{};
  for (auto span = first_ending_from(tid, from); from < to && span != spans_.end(); ++span) {
    if (span->tid != tid || span->start >= to) break;
    if (waits_in_spans_.contains({span - spans_.begin(), wait.stack}))
      part += std::min(span->end, to) - std::max(span->start, from);
  }
  return part;
}

double CallSpans::seconds() const {
  double sum = 0;
  for (const Span& span : spans_) sum += to_seconds(span.end - span.start);
  return sum;
}

}  // namespace prof
