#pragma once

#include <cstdint>
#include <string>

// The programs whose profiles are known by construction. Each is prof itself, run as `prof internal-known NUMBER`.
// One prints "ready PID", waits for a byte on its input, works, and prints what it measured of itself, a "NAME SECONDS"
// to a line. The last line is "cpu SECONDS". Its functions are exported, and their names begin with prof_known_.
namespace prof::cli {

inline constexpr const char* known_program_command = "internal-known";

enum class KnownProgram : std::uint8_t {
  Split,         // first, second and third, as 6 : 3 : 1
  AfterSleep,    // first and second, equally, after each sleep of 150 ms
  TickDriven,    // first, after each of the shortest sleeps; it prints "first"
  BlockedRead,   // first, after each read of a pipe in `read`, which blocks
  BusyKernel,    // first and `kernel` in turn; it prints both
  ShortThreads,  // first, on fifty threads of 20 ms
  Waits,         // `short_wait` and `long_wait`; it prints both
  Calls,         // `counted`, known_calls times. It is launched, so it does not wait for input
  Endless,       // first, with a line of output for each few milliseconds of it
};

inline constexpr std::uint64_t known_calls = 12'345;

int run_known_program(KnownProgram program);

}  // namespace prof::cli
