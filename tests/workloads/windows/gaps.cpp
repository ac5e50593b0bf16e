// gaps victim SECONDS: spins, and prints for how many microseconds it was kept from running.
// gaps stopper TID: suspends the thread, gets its context and resumes it, until it ends; prints how often.

#include <windows.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

void spin(double seconds) {
  using Clock = std::chrono::steady_clock;
  constexpr double shortest_gap = 15;
  std::vector<double> gaps{0};
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(static_cast<int>(1000 * seconds));
  for (Clock::time_point last = Clock::now(); last < end;) {
    const Clock::time_point now = Clock::now();
    if (const double gap = std::chrono::duration<double, std::micro>(now - last).count(); gap > shortest_gap)
      gaps.push_back(gap);
    last = now;
  }
  std::printf("lost %f\n", std::accumulate(gaps.begin(), gaps.end(), 0.0));
}

void stop_repeatedly(DWORD tid) {
  const HANDLE thread = OpenThread(THREAD_ALL_ACCESS, FALSE, tid);
  int count = 0;
  for (; WaitForSingleObject(thread, 2) == WAIT_TIMEOUT; ++count) {
    CONTEXT state{};
    state.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;  // NOLINT(misc-redundant-expression)
    SuspendThread(thread);
    GetThreadContext(thread, &state);
    ResumeThread(thread);
  }
  std::printf("%d\n", count);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  if (argv[1] == std::string("stopper")) {
    stop_repeatedly(std::stoul(argv[2]));
    return 0;
  }
  // The second thread is the one to watch, because under Wine a read of a process's memory also stops its first.
  std::thread([&] {
    std::printf("tid %lu pid %lu .\n", GetCurrentThreadId(), GetCurrentProcessId());
    std::fflush(stdout);
    Sleep(1500);
    spin(std::stod(argv[2]));
  }).join();
}
