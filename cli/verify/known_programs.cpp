#include "cli/verify/known_programs.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "cli/console.h"
#include "platform/known_work.h"
#include "platform/terminal.h"

#ifdef _WIN32
#define KNOWN_FUNCTION extern "C" __declspec(dllexport) __attribute__((noinline, used))
#else
#define KNOWN_FUNCTION extern "C" __attribute__((visibility("default"), noinline, used))
#endif

namespace {

// Each multiplication waits for the last, so a round takes the same time wherever its code lies. The mark makes each
// caller's code different, so that neither the compiler nor the linker folds them.
template <int Mark>
[[gnu::always_inline]] inline void spin(std::uint64_t rounds) {
  std::uint64_t value = Mark;
  __asm__ volatile("1: imul %0, %0; imul %0, %0; imul %0, %0; imul %0, %0; dec %1; jnz 1b"
                   : "+r"(value), "+r"(rounds)::"cc");
}

// Keeps the call before it from becoming a jump.
[[gnu::always_inline]] inline void stay_on_stack() { __asm__ volatile(""); }

}  // namespace

KNOWN_FUNCTION void prof_known_first(std::uint64_t rounds) { spin<1>(rounds); }
KNOWN_FUNCTION void prof_known_second(std::uint64_t rounds) { spin<2>(rounds); }
KNOWN_FUNCTION void prof_known_third(std::uint64_t rounds) { spin<3>(rounds); }
KNOWN_FUNCTION void prof_known_counted(std::uint64_t rounds) { spin<4>(rounds); }

KNOWN_FUNCTION void prof_known_read(prof::platform::BytePipe& pipe) {
  pipe.read_byte();
  stay_on_stack();
}

KNOWN_FUNCTION void prof_known_kernel() {
  prof::platform::work_in_kernel();
  stay_on_stack();
}

KNOWN_FUNCTION void prof_known_short_wait() {
  prof::platform::sleep_briefly();
  stay_on_stack();
}

KNOWN_FUNCTION void prof_known_long_wait() {
  std::this_thread::sleep_for(std::chrono::milliseconds(40));
  stay_on_stack();
}

namespace prof::cli {
namespace {

using namespace std::chrono_literals;

Nanoseconds wall_time() { return Clock::now().time_since_epoch(); }

template <class Work>
Nanoseconds time_by(Nanoseconds (*clock)(), const Work& work) {
  const Nanoseconds start = clock();
  work();
  return clock() - start;
}

template <class Work>
void repeat_for(Nanoseconds length, const Work& work) {
  for (const TimePoint end = Clock::now() + length; Clock::now() < end;) work();
}

void say(std::string_view name, Nanoseconds time) { print(fmt::format("{} {}\n", name, to_seconds(time))); }

class Programs {
 public:
  // The quickest of some tries is the one that nothing disturbed.
  Programs() {
    for (int attempt = 0; attempt < 20; ++attempt)
      time_of_trial_ = std::min(time_of_trial_, time_by(wall_time, [] { prof_known_third(trial_rounds); }));
  }

  void run(KnownProgram program) const {
    switch (program) {
      case KnownProgram::Split:
        return split();
      case KnownProgram::AfterSleep:
        return after_sleep();
      case KnownProgram::TickDriven:
        return tick_driven();
      case KnownProgram::BlockedRead:
        return blocked_read();
      case KnownProgram::BusyKernel:
        return busy_kernel();
      case KnownProgram::ShortThreads:
        return short_threads();
      case KnownProgram::Waits:
        return waits();
      case KnownProgram::Calls:
        return calls();
      case KnownProgram::Endless:
        return endless();
    }
  }

 private:
  static constexpr std::int64_t trial_rounds = 100'000;

  std::uint64_t rounds_for(Nanoseconds time) const { return trial_rounds * time.count() / time_of_trial_.count(); }

  // The lengths vary, so that the program does not keep step with the sampler.
  void split() const {
    for (int round = 0; round < 100; ++round) {
      const std::uint64_t unit = rounds_for(1ms + round * 10us);
      prof_known_first(6 * unit);
      prof_known_second(3 * unit);
      prof_known_third(unit);
    }
  }

  void after_sleep() const {
    for (int round = 0; round < 16; ++round) {
      std::this_thread::sleep_for(150ms);
      prof_known_first(rounds_for(12ms));
      prof_known_second(rounds_for(12ms));
    }
  }

  // A burst is stretched by each stop in it and by any preemption, so one of the shorter stands for them all.
  void tick_driven() const {
    std::vector<Nanoseconds> bursts;
    repeat_for(2s, [&] {
      std::this_thread::sleep_for(10ms);
      bursts.push_back(time_by(wall_time, [&] { prof_known_first(rounds_for(3ms)); }));
    });
    std::ranges::sort(bursts);
    say("first", bursts[bursts.size() / 4] * std::ssize(bursts));
  }

  void blocked_read() const {
    constexpr int rounds = 130;
    platform::BytePipe pipe;
    const std::jthread reader([&] {
      for (int round = 0; round < rounds; ++round) {
        prof_known_read(pipe);
        prof_known_first(rounds_for(3ms));
      }
    });
    for (int round = 0; round < rounds; ++round) {
      std::this_thread::sleep_for(12ms);
      pipe.write_byte();
    }
  }

  void busy_kernel() const {
    Nanoseconds in_kernel{};
    Nanoseconds in_own_code{};
    for (int round = 0; round < 15; ++round) {
      in_kernel += time_by(wall_time, [] { repeat_for(50ms, prof_known_kernel); });
      in_own_code += time_by(wall_time, [&] { prof_known_first(rounds_for(50ms)); });
    }
    say("kernel", in_kernel);
    say("first", in_own_code);
  }

  void short_threads() const {
    for (int count = 0; count < 50; ++count) std::thread(prof_known_first, rounds_for(20ms)).join();
  }

  static void waits() {
    Nanoseconds in_short{};
    Nanoseconds in_long{};
    for (int round = 0; round < 25; ++round) {
      in_short += time_by(platform::own_blocked_time, [] { repeat_for(40ms, prof_known_short_wait); });
      in_long += time_by(platform::own_blocked_time, prof_known_long_wait);
    }
    say("short_wait", in_short);
    say("long_wait", in_long);
  }

  void calls() const {
    for (std::uint64_t call = 0; call < known_calls; ++call) prof_known_counted(rounds_for(5us));
  }

  // It is bounded all the same, in case its parent cannot end it.
  void endless() const {
    repeat_for(60s, [&] {
      prof_known_first(rounds_for(20ms));
      print("alive 0\n");
    });
  }

  Nanoseconds time_of_trial_ = 1s;
};

}  // namespace

int run_known_program(KnownProgram program) {
  // prof reads the clock of a process that is not its own child every few milliseconds, and cannot once that has gone.
  constexpr Nanoseconds time_for_last_reading = 250ms;
  const Programs programs;
  platform::allow_siblings_to_attach();
  platform::own_cpu_time();  // its first call can be slow
  print(fmt::format("ready {}\n", number(platform::own_pid())));
  if (program != KnownProgram::Calls && platform::read_standard_input(1).empty()) return 1;
  say("cpu", time_by(platform::own_cpu_time, [&] { programs.run(program); }));
  std::this_thread::sleep_for(time_for_last_reading);
  return 0;
}

}  // namespace prof::cli
