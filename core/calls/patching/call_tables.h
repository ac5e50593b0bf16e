#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/address_range.h"
#include "core/calls/patching/stub_layout.h"
#include "core/calls/patching/tick_clock.h"
#include "core/calls/probes.h"
#include "core/calls/slowest_calls.h"

namespace prof {

// prof's side of the memory in which one module's stubs count and time. Stubs may be writing to it at any moment, and
// the target could write anything there.
class CallTables {
 public:
  struct Shape {
    std::size_t functions = 0;
    bool times_calls = false;
    unsigned cpus = 1;

    std::size_t size() const;
  };

  // `memory` is zeroed, of the shape's size, and aligned to a cache line.
  CallTables(const Shape& shape, char* memory);

  // Tells stubs where the tables are, given where the memory is in the target.
  void describe(stubs::Settings& settings, std::uint64_t address) const;

  // Moves the slow calls out of the stubs' ring, which is small.
  void drain(TickClock& clock);
  // What was counted since the last take, by function. `code` is the module's, in its own addresses.
  std::vector<SiteReading> take(TickClock& clock, AddressRange code, std::uint64_t load_bias);
  // While hooks are out, calls end and begin unseen. An old entry could then be paired with a later call's exit.
  void forget_open_calls();

 private:
  static void read_cell(stubs::Cell& cell, std::vector<SiteReading>& readings, AddressRange code,
                        std::uint64_t load_bias);
  void reset_thresholds();

  Shape shape_;
  stubs::Totals* totals_;
  stubs::FunctionTotals* functions_;
  stubs::Cell* cells_;
  std::uint32_t* used_cells_;
  stubs::Timing* timing_;  // null unless calls are timed
  SlowestCalls slowest_;
};

}  // namespace prof
