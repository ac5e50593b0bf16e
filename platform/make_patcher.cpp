#include "platform/make_patcher.h"

#include <thread>

#include "platform/known_work.h"
#include "platform/probe_tools.h"

namespace prof::platform {

std::unique_ptr<Prober> make_patcher(Patcher::System system, TickClock clock, bool times_calls, EventQueue& events) {
  const StubCosts costs = measure_stub_costs(*make_own_code(), clock, times_calls);
  events.push({{}, ProbesPlaced{}});
  if (times_calls && !TickClock::is_steady()) {
    events.push({{},
                 Noted{"this CPU does not promise a time-stamp counter of constant rate, so latencies may be wrong",
                       Noted::Kind::Caveat}});
  }
  system.own_pid = own_pid();
  system.cpus = std::thread::hardware_concurrency();
  return std::make_unique<Patcher>(std::move(system), clock, costs, times_calls, real_time());
}

}  // namespace prof::platform
