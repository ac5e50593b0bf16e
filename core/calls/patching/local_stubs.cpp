#include "core/calls/patching/local_stubs.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <new>

#include "core/calls/patching/probe_writer.h"
#include "core/calls/patching/stub_linker.h"

namespace prof {
namespace {

constexpr std::size_t cache_line = 64;

// Unlike `new`, calloc does not touch the pages, of which few are used.
char* zeroed(std::size_t size) {
  void* memory = std::calloc(size + cache_line, 1);
  if (!memory) throw std::bad_alloc();
  return static_cast<char*>(memory);
}

char* aligned(char* memory) { return memory + -reinterpret_cast<std::uintptr_t>(memory) % cache_line; }

}  // namespace

stubs::Settings basic_settings(const TickClock& clock, ThreadIdPlace thread_id) {
  return {.is_windows = thread_id.is_windows,
          .thread_id_offset = thread_id.offset,
          .ns_per_tick = static_cast<std::uint64_t>(std::ldexp(clock.ns_per_tick(), 32)),
          .ticks_per_ms = static_cast<std::uint64_t>(1e6 / clock.ns_per_tick()),
          .thread_id_where_zero = number(thread_id.where_zero)};
}

void LocalStubs::Free::operator()(char* memory) const { std::free(memory); }

LocalStubs::LocalStubs(OwnCode& code, std::span<const Hook> hooks, const CallTables::Shape& shape,
                       stubs::Settings settings)
    : memory_(zeroed(shape.size())), tables_(shape, aligned(memory_.get())) {
  tables_.describe(settings, reinterpret_cast<std::uint64_t>(aligned(memory_.get())));
  settings.load_bias = reinterpret_cast<std::uint64_t>(code.data());
  const LinkedStubs linked = link_stubs(hooks, settings, settings.load_bias);
  linked.bytes.copy(code.data(), OwnCode::size);
  for (const std::uint64_t address : linked.addresses) entries_.push_back(reinterpret_cast<void (*)()>(address));
}

StubCosts measure_stub_costs(OwnCode& code, TickClock& clock, bool times_calls) {
  constexpr std::size_t bare = 0;
  constexpr std::size_t probed = 1;
  constexpr std::size_t outer = 2;
  std::vector<Hook> hooks(3);
  add_probe(hooks[probed], times_calls ? stubs::BeginCall : stubs::CountCall);
  if (times_calls) add_probe(hooks[probed], stubs::EndCall);
  // It leaves a call open, so that the others are nested in one. Their cost matters most there.
  if (times_calls) add_probe(hooks[outer], stubs::BeginCall, 1, 1);
  for (Hook& hook : hooks) hook.stub += '\xc3';  // ret
  LocalStubs stubs(code, hooks, {.functions = 2, .times_calls = times_calls},
                   basic_settings(clock, code.thread_id_place()));
  stubs.call(outer);

  // The least of several short rounds, as some are interrupted.
  constexpr int rounds = 20;
  constexpr int calls_in_round = 500;
  const auto time_round = [&](std::size_t hook) __attribute__((noinline)) {
    const std::uint64_t start = TickClock::ticks_now();
    for (int count = 0; count < calls_in_round; ++count) stubs.call(hook);
    return static_cast<double>(TickClock::ticks_now() - start) * clock.ns_per_tick() / calls_in_round;
  };
  double bare_ns = HUGE_VAL;
  double probed_ns = HUGE_VAL;
  double inside_ns = times_calls ? HUGE_VAL : 0;
  for (int round = 0; round < rounds; ++round) {
    bare_ns = std::min(bare_ns, time_round(bare));
    probed_ns = std::min(probed_ns, time_round(probed));
    if (const std::optional<Latency> latency = stubs.tables().take(clock, {}, 0).front().latency)
      inside_ns = std::min(inside_ns, static_cast<double>(latency->total_ns) / calls_in_round);
  }
  return {std::max(probed_ns - bare_ns, 1.0), inside_ns};
}

}  // namespace prof
