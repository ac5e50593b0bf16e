#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/calls/patching/call_tables.h"
#include "core/calls/patching/hook.h"
#include "core/calls/patching/target_memory.h"

namespace prof {

// Memory of prof's own that can be written and executed.
class OwnCode {
 public:
  static constexpr std::size_t size = 64 << 10;

  virtual ~OwnCode() = default;

  virtual char* data() = 0;
  // A place that every thread of prof can read.
  virtual ThreadIdPlace thread_id_place() const = 0;
};

// What all of one recording's stubs have in common.
stubs::Settings basic_settings(const TickClock& clock, ThreadIdPlace thread_id);

// Stubs that run in prof itself, and stand for no module.
class LocalStubs {
 public:
  LocalStubs(OwnCode& code, std::span<const Hook> hooks, const CallTables::Shape& shape, stubs::Settings settings);

  // Calls one hook's stub, which must end by returning.
  void call(std::size_t hook) const { entries_[hook](); }
  CallTables& tables() { return tables_; }

 private:
  struct Free {
    void operator()(char* memory) const;
  };

  std::unique_ptr<char, Free> memory_;
  CallTables tables_;
  std::vector<void (*)()> entries_;
};

struct StubCosts {
  double call_ns = 0;  // what its probes add to a call
  double bias_ns = 0;  // the part of that which falls inside the call's own time
};

// It takes a few milliseconds.
StubCosts measure_stub_costs(OwnCode& code, TickClock& clock, bool times_calls);

}  // namespace prof
