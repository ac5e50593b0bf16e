#include "platform/windows/sampling/watched_thread.h"

#include <winternl.h>

#include <algorithm>
#include <array>

namespace prof::platform {
namespace {

using namespace std::chrono_literals;
using Evidence = ThreadPacer::Evidence;

constexpr std::size_t largest_stack_copy = 512 << 10;
constexpr std::uint64_t system_call_stub_size = 32;

Nanoseconds time_of(FILETIME time) { return Nanoseconds(100 * ticks_of(time)); }

// The system's DLLs are at the same addresses in every process.
std::vector<std::uint64_t> find_waiting_calls() {
  std::vector<std::uint64_t> addresses;
  for (const char* name : {"NtDelayExecution", "NtWaitForSingleObject", "NtWaitForMultipleObjects",
                           "NtSignalAndWaitForSingleObject", "NtWaitForAlertByThreadId", "NtWaitForKeyedEvent",
                           "NtRemoveIoCompletion", "NtRemoveIoCompletionEx", "NtWaitForWorkViaWorkerFactory"}) {
    addresses.push_back(reinterpret_cast<std::uint64_t>(find_function<void()>(L"ntdll.dll", name)));
  }
  for (const char* name : {"NtUserGetMessage", "NtUserWaitMessage", "NtUserMsgWaitForMultipleObjectsEx"}) {
    addresses.push_back(reinterpret_cast<std::uint64_t>(find_function<void()>(L"win32u.dll", name)));
  }
  std::erase(addresses, 0);
  std::ranges::sort(addresses);
  return addresses;
}

Registers registers_of(const CONTEXT& state) {
  return {{state.Rax, state.Rcx, state.Rdx, state.Rbx, state.Rsp, state.Rbp, state.Rsi, state.Rdi, state.R8, state.R9,
           state.R10, state.R11, state.R12, state.R13, state.R14, state.R15, state.Rip}};
}

// Whether the code before the address, in one of the system's DLLs, enters the kernel or Wine's stand-in for it.
bool follows_system_call(std::uint64_t rip) {
  MEMORY_BASIC_INFORMATION region{};
  const auto* code = reinterpret_cast<const char*>(rip);
  if (rip % 4096 < 8 || !VirtualQuery(code, &region, sizeof region) ||
      region.AllocationBase != GetModuleHandleW(L"ntdll.dll") || region.Protect != PAGE_EXECUTE_READ)
    return false;
  const std::string_view before(code - 7, 7);
  return before.ends_with("\x0f\x05") || before.starts_with("\xff\x14\x25");
}

}  // namespace

ThreadTools::ThreadTools(Nanoseconds period, bool with_waiting)
    : governor(period), wall(with_waiting), waiting_calls(find_waiting_calls()), buffer(largest_stack_copy, '\0') {
  ULONG64 cycles = 0;
  has_cycles = QueryThreadCycleTime(GetCurrentThread(), &cycles) && cycles > 0;
}

WatchedThread::WatchedThread(const RemoteProcess& process, Handle thread, bool is_new, ThreadTools& tools)
    : process_(process),
      tools_(tools),
      thread_(std::move(thread)),
      tid_(Tid{GetThreadId(thread_.get())}),
      grip_(tools.suspender.open(thread_.get(), number(tid_))),
      pacer_(is_new ? ThreadPacer::Reading{Clock::now(),
                                           {},
                                           tools.has_cycles ? std::optional<std::uint64_t>(0) : std::nullopt}
                    : read_clock(),
             is_new),
      last_poll_(Clock::now()) {
  used_ = {};
  std::array<std::uint64_t, 6> basics{};  // THREAD_BASIC_INFORMATION
  NtQueryInformationThread(thread_.get(), ThreadBasicInformation, basics.data(), sizeof basics, nullptr);
  environment_block_ = basics[1];
}

std::string WatchedThread::name() const {
  static const auto describe =
      find_function<HRESULT WINAPI(HANDLE, wchar_t**)>(L"kernelbase.dll", "GetThreadDescription");
  wchar_t* text = nullptr;
  if (!describe || FAILED(describe(thread_.get(), &text))) return {};
  std::string name = narrow(text);
  LocalFree(text);
  return name;
}

ThreadPacer::Reading WatchedThread::read_clock() {
  std::array<FILETIME, 4> times{};
  GetThreadTimes(thread_.get(), &times[0], &times[1], &times[2], &times[3]);
  const CpuTime now{std::max(clock_.user, time_of(times[3])), std::max(clock_.system, time_of(times[2]))};
  used_ = {used_.user + now.user - clock_.user, used_.system + now.system - clock_.system};
  clock_ = now;
  ULONG64 cycles = 0;
  const bool has_cycles = tools_.has_cycles && QueryThreadCycleTime(thread_.get(), &cycles);
  return {Clock::now(), now.total(), has_cycles ? std::optional(cycles) : std::nullopt};
}

void WatchedThread::poll(bool may_stop, std::vector<Event>& events) {
  const ThreadPacer::Reading reading = read_clock();
  const Nanoseconds interval = reading.time - std::exchange(last_poll_, reading.time);
  const bool is_busy = pacer_.observe(reading);
  // Without a count of cycles, a thread can wake and begin another wait without its clock showing it.
  const bool needs_stack = tools_.wall && (!is_waiting_ || (!tools_.has_cycles && reading.time - last_stop_ > 40ms));
  if (may_stop && (is_busy || needs_stack)) {
    sample(interval, events);
  } else if (tools_.wall && is_waiting_) {
    unreported_wait_ += interval;
    if (unreported_wait_ > 100ms) report_wait(events);
  }
  add_weights(pacer_.settle(), events);
}

void WatchedThread::sample(Nanoseconds interval, std::vector<Event>& events) {
  std::optional<ThreadSnapshot> snapshot = take_snapshot();
  if (!snapshot) return;
  const std::uint64_t rip = snapshot->registers[Register::Rip];
  const auto call = std::ranges::upper_bound(tools_.waiting_calls, rip);
  const bool is_in_wait =
      call != tools_.waiting_calls.begin() && rip - call[-1] < system_call_stub_size && rip != call[-1];
  const bool is_unmoved = std::exchange(last_registers_, snapshot->registers).values == snapshot->registers.values;
  const Evidence evidence = is_in_wait                ? Evidence::Waiting
                            : is_unmoved || is_idle() ? Evidence::Unmoved
                                                      : Evidence::Running;
  pacer_.add_sample(last_stop_, evidence);

  report_wait(events);
  is_waiting_ = tools_.wall && (is_in_wait || is_idle() || (is_unmoved && follows_system_call(rip)));
  if (!is_waiting_ && evidence == Evidence::Waiting) return;
  events.push_back({last_stop_, ThreadSampled{.pid = process_.pid(),
                                              .tid = tid_,
                                              .weight = is_waiting_ ? interval : 0ns,
                                              .metric = is_waiting_ ? waiting_time : running_time,
                                              .snapshot = std::move(*snapshot),
                                              .awaits_weight = evidence != Evidence::Waiting}});
}

// A thread changes stacks when it switches to a fiber.
void WatchedThread::find_stack() {
  constexpr std::uint64_t base_offset = 8;
  constexpr std::uint64_t allocation_offset = 0x1478;
  stack_high_ = process_.read<std::uint64_t>(environment_block_ + base_offset).value_or(0);
  stack_low_ = process_.read<std::uint64_t>(environment_block_ + allocation_offset).value_or(0);
}

std::optional<ThreadSnapshot> WatchedThread::take_snapshot() {
  if (stack_high_ == 0) find_stack();
  CONTEXT state{};
  state.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;  // NOLINT(misc-redundant-expression)
  std::size_t size = 0;

  last_stop_ = Clock::now();
  auto suspension = tools_.suspender.suspend(grip_);
  if (!suspension) return std::nullopt;
  const bool has_state = GetThreadContext(thread_.get(), &state) != 0;
  if (has_state) {
    if (state.Rsp < stack_low_ || state.Rsp >= stack_high_) find_stack();
    // On a stack that Windows does not know of, only the rest of the page is sure to be there.
    const bool is_known = state.Rsp >= stack_low_ && state.Rsp < stack_high_;
    size = std::min<std::size_t>(is_known ? stack_high_ - state.Rsp : 4096 - state.Rsp % 4096, largest_stack_copy);
    if (!process_.read(state.Rsp, tools_.buffer.data(), size)) size = 0;
  }
  suspension.reset();
  tools_.governor.add_stop(Clock::now() - last_stop_);

  if (!has_state) return std::nullopt;
  return ThreadSnapshot{registers_of(state), tools_.buffer.substr(0, size)};
}

void WatchedThread::add_weights(std::optional<ThreadPacer::Weights> weights, std::vector<Event>& events) {
  if (!weights) return;
  events.push_back({Clock::now(), SamplesWeighed{tid_, std::move(weights->samples)}});
  if (weights->unseen > 0ns) events.push_back({Clock::now(), ThreadSampled{process_.pid(), tid_, weights->unseen}});
}

void WatchedThread::report_wait(std::vector<Event>& events) {
  if (unreported_wait_ == 0ns) return;
  events.push_back({Clock::now(), ThreadSampled{.pid = process_.pid(),
                                                .tid = tid_,
                                                .weight = std::exchange(unreported_wait_, {}),
                                                .metric = waiting_time,
                                                .repeats_wait = true}});
}

void WatchedThread::settle(std::vector<Event>& events) {
  pacer_.observe(read_clock());
  add_weights(pacer_.settle(true), events);
  report_wait(events);
}

void WatchedThread::restart() {
  const CpuTime before = used_;
  pacer_ = ThreadPacer(read_clock(), !is_idle());
  used_ = before;
  last_poll_ = Clock::now();
  is_waiting_ = false;
}

}  // namespace prof::platform
