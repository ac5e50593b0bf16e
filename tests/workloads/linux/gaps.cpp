// gaps THREADS STACK_KB SECONDS: spins on each thread under that much stack, in frames of about 300 bytes. It prints
// the percentage of the time in which the threads' own readings of the clock stood still.

#include <array>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

[[gnu::noipa]] double lost_share(Seconds length) {
  constexpr std::chrono::microseconds shortest_gap{1};
  Clock::duration lost{};
  const Clock::time_point start = Clock::now();
  for (Clock::time_point last = start; last - start < length;) {
    const Clock::time_point now = Clock::now();
    if (now - last > shortest_gap) lost += now - last;
    last = now;
  }
  return lost / length;
}

[[gnu::noipa]] double descend(int bytes, Seconds length) {
  constexpr int frame_size = 304;
  std::array<char, frame_size - 16> locals{};
  const double share = bytes > 0 ? descend(bytes - frame_size, length) : lost_share(length);
  __asm__ volatile("" ::"r"(locals.data()) : "memory");
  return share;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  constexpr int threads_own_kb = 4;  // its first frames and its thread-local data
  constexpr Seconds warm_up{0.3};    // for a profiler to read the modules
  const int bytes = (std::stoi(argv[2]) - threads_own_kb) * 1024;
  std::vector<double> shares(std::stoi(argv[1]));
  {
    std::vector<std::jthread> threads;
    threads.reserve(shares.size());
    for (double& share : shares) {
      threads.emplace_back([&] {
        descend(bytes, warm_up);
        share = descend(bytes, Seconds(std::stod(argv[3])));
      });
    }
  }
  std::printf("%f\n", 100 * std::reduce(shares.begin(), shares.end()) / static_cast<double>(shares.size()));
}
