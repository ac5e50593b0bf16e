#include "core/record/polling/thread_meter.h"

#include <algorithm>
#include <utility>

namespace prof {

using namespace std::chrono_literals;

ThreadMeter::Gain ThreadMeter::read(const CpuClocks& clocks) {
  // Under Wine, the clocks of a thread that has ended go back to zero.
  if (clocks.best().total() < last_.best().total()) return {};
  const CpuClocks before = std::exchange(last_, clocks);
  const std::int64_t stops = std::exchange(stops_, 0);
  // A thread that was first seen at its birth has a baseline of zeros.
  Gain gain{clocks.best() - before.best(), clocks.ready.value_or(0ns) - before.ready.value_or(0ns)};
  counted_ = counted_ + gain.cpu;

  if (clocks.cycle_time) {
    const Nanoseconds cost = stops * traits_.cpu_per_stop;
    gain.cpu.user -= std::min(cost, gain.cpu.total());
    gain.has_run = gain.cpu.total() > cost;  // the cost varies
  } else if (clocks.switches) {
    // A stopped thread is given a CPU again when it is resumed. Windows also gives a blocked one a CPU to stop it.
    const std::uint64_t of_stops = traits_.system == System::Windows ? 2 * stops : 0;
    gain.has_run = gain.cpu.total() > 0ns || *clocks.switches > before.switches.value_or(0) + of_stops;
  } else if (gain.cpu.total() > 0ns) {
    gain.has_run = gain.cpu.total() > std::exchange(most_of_stops_, {});
  }
  return gain;
}

void ThreadMeter::add_stop(Nanoseconds usual_length) {
  ++stops_;
  most_of_stops_ += usual_length / 2;  // the rest of a stop is prof's own work, and the system's
}

}  // namespace prof
