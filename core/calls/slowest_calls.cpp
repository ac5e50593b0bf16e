#include "core/calls/slowest_calls.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace prof {
namespace {

// A call takes about ten bytes of a recording.
constexpr std::size_t room_for_all = 50'000;
constexpr std::size_t least_room = 20;
constexpr std::size_t most_room = 10'000;

}  // namespace

std::size_t SlowestCalls::room_for_each(std::size_t functions) {
  return std::clamp(room_for_all / std::max<std::size_t>(functions, 1), least_room, most_room);
}

void SlowestCalls::trim(std::vector<TimedCall>& calls, std::size_t room) {
  std::ranges::stable_sort(calls, std::greater(), &TimedCall::duration_ns);
  if (calls.size() > room) calls.resize(room);
}

void SlowestCalls::add(std::size_t function, const TimedCall& call) {
  Kept& kept = functions_[function];
  if (call.duration_ns < kept.threshold_ns) return;
  kept.calls.push_back(call);
  // Sorting only when the list has doubled keeps the cost of a call low.
  const std::size_t room = room_for_each(functions_.size());
  if (kept.calls.size() < 2 * room) return;
  trim(kept.calls, room);
  kept.threshold_ns = kept.calls.back().duration_ns + 1;
}

std::uint64_t SlowestCalls::threshold_ns(std::size_t function) const {
  const auto kept = functions_.find(function);
  return kept == functions_.end() ? shortest_ns : kept->second.threshold_ns;
}

std::map<std::size_t, std::vector<TimedCall>> SlowestCalls::take() {
  const std::size_t room = room_for_each(functions_.size());
  std::map<std::size_t, std::vector<TimedCall>> all;
  for (auto& [function, kept] : std::exchange(functions_, {})) {
    trim(kept.calls, room);
    all[function] = std::move(kept.calls);
  }
  return all;
}

}  // namespace prof
