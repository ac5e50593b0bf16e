#include "core/record/polling/thread_pacer.h"

#include <catch2/catch.hpp>

#include <array>
#include <functional>
#include <map>
#include <random>

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// What a simulated thread does at a time: 0 is waiting, and 1 to 3 are functions.
using Behaviour = std::function<int(Nanoseconds)>;

struct Machine {
  Nanoseconds clock_step = 1ns;
  bool has_cycles = false;
  Nanoseconds lateness{};  // the most by which a tick is late
};

struct Result {
  std::array<double, 4> truth{};
  std::array<double, 4> seen{};
  double unseen = 0;
  int stops = 0;
  int polls = 0;
};

Result simulate(const Machine& machine, const Behaviour& behaviour, Nanoseconds length) {
  constexpr Nanoseconds grain = 20us;
  std::mt19937 random(1);
  const auto cycles_at = [&](Nanoseconds cpu) {
    return machine.has_cycles ? std::optional<std::uint64_t>(3 * cpu.count()) : std::nullopt;
  };
  ThreadPacer pacer({{}, {}, cycles_at({})}, false);
  Result result;
  std::map<Clock::time_point, int> doing;
  const auto settle = [&](bool is_last) {
    const ThreadPacer::Weights weights = pacer.settle(is_last).value_or(ThreadPacer::Weights{});
    for (const auto& [time, weight] : weights.samples) result.seen[doing.at(time)] += to_seconds(weight);
    result.unseen += to_seconds(weights.unseen);
  };

  Nanoseconds cpu{};
  for (Nanoseconds now{}, tick{}; now < length; now += grain) {
    const int function = behaviour(now);
    cpu += function == 0 ? 0ns : grain;
    result.truth[function] += to_seconds(grain);
    if (now < tick) continue;
    tick = now + 1003us + Nanoseconds(random() % (machine.lateness.count() + 1));
    const Clock::time_point time(now);
    if (time < pacer.due()) continue;
    ++result.polls;
    if (pacer.observe({time, cpu / machine.clock_step * machine.clock_step, cycles_at(cpu)})) {
      ++result.stops;
      doing[time] = function;
      pacer.add_sample(time, function == 0 ? ThreadPacer::Evidence::Waiting : ThreadPacer::Evidence::Running);
    }
    settle(false);
  }
  settle(true);
  return result;
}

int six_three_one(Nanoseconds time) {
  const Nanoseconds phase = time % 7700us;
  return phase < 4620us ? 1 : phase < 6930us ? 2 : 3;
}

Machine any_machine() {
  return GENERATE(Machine{}, Machine{15625us, true}, Machine{15625us}, Machine{15625us, true, 6ms},
                  Machine{10ms, false, 15ms});
}

TEST_CASE("a busy thread's time and split are right with exact, coarse and late clocks") {
  const Result result = simulate(any_machine(), six_three_one, 20s);
  CHECK(result.seen[1] + result.seen[2] + result.seen[3] == Approx(20).margin(0.05));
  for (const int function : {1, 2, 3}) CHECK(result.seen[function] == Approx(result.truth[function]).margin(0.6));
}

TEST_CASE("a thread that runs in short bursts has all its time in its code, and none in its wait") {
  const Behaviour bursts = [](Nanoseconds time) { return time % 9100us < 900us ? 1 : time % 9100us < 1200us ? 2 : 0; };
  const Result result = simulate(any_machine(), bursts, 60s);
  CHECK(result.seen[0] == 0);
  CHECK(result.seen[1] == Approx(result.truth[1]).epsilon(0.1));
  CHECK(result.seen[2] == Approx(result.truth[2]).epsilon(0.25));
  CHECK(result.seen[1] + result.seen[2] + result.unseen == Approx(result.truth[1] + result.truth[2]).margin(0.05));
}

TEST_CASE("a thread whose clock has stood still for 50 ms is not stopped, and is polled less often") {
  const Machine machine{15625us, GENERATE(false, true)};
  const Result asleep = simulate(machine, [](Nanoseconds) { return 0; }, 10s);
  CHECK(asleep.stops == 0);
  CHECK(asleep.polls < 200);
  const Result tired = simulate(machine, [](Nanoseconds time) { return time < 1s ? 1 : 0; }, 10s);
  CHECK(tired.stops <= 1050);
  CHECK(tired.seen[1] == Approx(1).margin(0.02));
}

TEST_CASE("the time that a thread ran before it was seen to wake is not lost") {
  const Result result = simulate(any_machine(), [](Nanoseconds time) { return time > 5s && time < 6s ? 1 : 0; }, 7s);
  CHECK(result.seen[1] == Approx(1).margin(0.02));
}

TEST_CASE("the rate is lowered when stops would take over a fifth of a thread's time") {
  TickGovernor quick(1ms);
  TickGovernor slow(1ms);
  for (int count = 0; count < 100; ++count) {
    quick.add_stop(count == 50 ? 30ms : 20us);
    slow.add_stop(500us);
  }
  CHECK(quick.period() == 1ms);
  CHECK_FALSE(quick.has_lowered_rate());
  CHECK(slow.period() == 2500us);
  CHECK(slow.has_lowered_rate());
}

}  // namespace
}  // namespace prof::test
