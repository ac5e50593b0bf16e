#include "platform/windows/sampling/abilities.h"

#include <cpuid.h>
#include <winternl.h>

#include <algorithm>
#include <array>

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

// SYSTEM_THREAD_INFORMATION, whose count of context switches the SDK leaves unnamed.
struct SystemThreadInformation {
  std::array<std::uint64_t, 3> times;
  std::uint32_t wait_time;
  std::uint64_t start_address;
  std::array<std::uint64_t, 2> client_id;
  std::array<std::int32_t, 2> priorities;
  std::uint32_t context_switches;
  std::uint32_t state;
  std::uint32_t wait_reason;
};
static_assert(sizeof(SystemThreadInformation) == 80);

// Of KTHREAD_STATE.
enum class KernelState : std::uint32_t { Ready = 1, Running = 2, Standby = 3, DeferredReady = 7 };

// Windows counts a thread's cycles with the TSC, which is a clock only if its rate does not follow the CPU's.
bool has_invariant_tsc() {
  constexpr unsigned power_management_leaf = 0x80000007;
  constexpr unsigned invariant_tsc = 1 << 8;
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid(power_management_leaf, &eax, &ebx, &ecx, &edx) && (edx & invariant_tsc) != 0;
}

std::uint64_t cycles_of(HANDLE thread) {
  ULONG64 cycles = 0;
  return QueryThreadCycleTime(thread, &cycles) ? cycles : 0;
}

Nanoseconds time_of(std::uint64_t cycles, double nanoseconds_per_cycle) {
  return Nanoseconds(static_cast<std::int64_t>(static_cast<double>(cycles) * nanoseconds_per_cycle));
}

// The median of what a stop adds to the cycles of a thread that does nothing else.
std::uint64_t measure_cycles_per_stop() {
  constexpr Nanoseconds time_to_settle = 200us;
  const Handle done(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  const Handle thread(CreateThread(
      nullptr, 0, [](void* event) { return WaitForSingleObject(event, INFINITE); }, done.get(), 0, nullptr));
  if (!thread) return 0;
  SetThreadPriority(thread.get(), THREAD_PRIORITY_TIME_CRITICAL);
  std::array<std::uint64_t, 31> costs{};
  for (std::uint64_t& cost : costs) {
    const std::uint64_t before = cycles_of(thread.get());
    CONTEXT state{};
    state.ContextFlags = CONTEXT_CONTROL;
    SuspendThread(thread.get());
    GetThreadContext(thread.get(), &state);
    ResumeThread(thread.get());
    for (const TimePoint end = Clock::now() + time_to_settle; Clock::now() < end;) SwitchToThread();
    cost = cycles_of(thread.get()) - before;
  }
  SetEvent(done.get());
  WaitForSingleObject(thread.get(), INFINITE);
  std::ranges::sort(costs);
  return costs[costs.size() / 2];
}

}  // namespace

std::optional<ThreadStatus> query_status(HANDLE thread) {
  // The SDK's enumeration of the classes does not reach this one.
  constexpr ULONG system_thread_information = 40;
  static const auto query =
      find_function<NTSTATUS NTAPI(HANDLE, ULONG, void*, ULONG, ULONG*)>(L"ntdll.dll", "NtQueryInformationThread");
  SystemThreadInformation info{};
  if (!query || query(thread, system_thread_information, &info, sizeof info, nullptr) < 0) return std::nullopt;
  switch (static_cast<KernelState>(info.state)) {
    case KernelState::Running:
      return ThreadStatus{ThreadState::Running, info.context_switches};
    case KernelState::Ready:
    case KernelState::Standby:
    case KernelState::DeferredReady:
      return ThreadStatus{ThreadState::Ready, info.context_switches};
  }
  return ThreadStatus{ThreadState::Blocked, info.context_switches};
}

Abilities::Abilities()
    : found_{.is_wine = is_wine(), .cpus = static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS))} {
  // The query is not documented, so it is trusted only if it finds the caller running.
  const std::optional<ThreadStatus> own = query_status(GetCurrentThread());
  found_.tells_state = own && own->state == ThreadState::Running;
  if (cycles_of(GetCurrentThread()) > 0 && has_invariant_tsc()) calibrate_cycles();
}

void Abilities::calibrate_cycles() {
  const TimePoint start = Clock::now();
  const std::uint64_t start_cycles = __builtin_ia32_rdtsc();
  const std::uint64_t cycles_per_stop = measure_cycles_per_stop();
  const Nanoseconds elapsed = Clock::now() - start;
  const std::uint64_t cycles = __builtin_ia32_rdtsc() - start_cycles;
  if (cycles_per_stop == 0) return;
  nanoseconds_per_cycle_ = static_cast<double>(elapsed.count()) / static_cast<double>(cycles);
  found_.cycle_time_per_stop = time_of(cycles_per_stop, *nanoseconds_per_cycle_);
}

std::optional<Nanoseconds> Abilities::cycle_time_of_thread(HANDLE thread) const {
  if (!nanoseconds_per_cycle_) return std::nullopt;
  return time_of(cycles_of(thread), *nanoseconds_per_cycle_);
}

std::optional<Nanoseconds> Abilities::cycle_time_of_process(HANDLE process) const {
  static const auto query = find_function<BOOL WINAPI(HANDLE, ULONG64*)>(L"kernel32.dll", "QueryProcessCycleTime");
  ULONG64 cycles = 0;
  if (!nanoseconds_per_cycle_ || !query || !query(process, &cycles)) return std::nullopt;
  return time_of(cycles, *nanoseconds_per_cycle_);
}

}  // namespace prof::platform
