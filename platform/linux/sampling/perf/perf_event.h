#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <vector>

#include "core/base/error.h"
#include "core/profile/profile.h"
#include "core/record/perf/event_setup.h"
#include "platform/linux/descriptor.h"

namespace prof::platform {

inline constexpr int every_process = -1;
inline constexpr int this_thread = 0;
inline constexpr int any_cpu = -1;

// An event that records nothing, on the clock that all of prof's events share.
perf_event_attr silent_event();
// Samples on the CPU clock, with registers and the user stack.
perf_event_attr sampling_event(std::uint32_t rate_hz, bool with_kernel);
// The same for an event of `record -e`, whose counter can also be read as a CounterReading. It starts disabled.
perf_event_attr counted_event(const EventAttributes& attributes, std::uint32_t rate_hz, bool with_kernel);
// The event, made to record mappings of code too, and the starts, names and ends of threads.
perf_event_attr with_tasks(perf_event_attr event);

// On failure the result is empty, and errno says why.
Descriptor open_event(const perf_event_attr& event, int thread, int cpu);
void set_enabled(const std::vector<Descriptor>& events, bool is_enabled);

// From the kernel's notation, such as "0-3,8".
std::vector<int> parse_cpu_list(std::string_view list);
// Those that a target may run on. Never empty.
std::vector<int> usable_cpus();
// What to add to a record's time to get Clock's. The kernel stamps records without regard to time namespaces.
Nanoseconds record_clock_offset();

// The user may have no perf events at all, as opposed to none of the kind asked for.
class PerfForbidden : public Error {
 public:
  using Error::Error;
};

// Why perf_event_open failed with this errno on prof itself, and what would allow it.
Error perf_refusal(int reason, std::uint32_t rate_hz);

}  // namespace prof::platform
