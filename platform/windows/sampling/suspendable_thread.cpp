#include "platform/windows/sampling/suspendable_thread.h"

#include <winternl.h>

#include <algorithm>
#include <array>

namespace prof::platform {
namespace {

constexpr std::size_t largest_stack_copy = 512 << 10;
constexpr std::uint64_t page_size = 4096;

// Offsets in the TEB, which are the same in every 64-bit Windows.
constexpr std::uint64_t teb_stack_base = 8;               // NT_TIB.StackBase: the stack's highest address
constexpr std::uint64_t teb_deallocation_stack = 0x1478;  // DeallocationStack: its lowest

// THREAD_BASIC_INFORMATION, which MinGW's headers lack.
struct ThreadBasics {
  std::uint64_t exit_status;
  std::uint64_t teb;
  std::array<std::uint64_t, 4> rest;
};

Registers registers_of(const CONTEXT& state) {
  return {{state.Rax, state.Rcx, state.Rdx, state.Rbx, state.Rsp, state.Rbp, state.Rsi, state.Rdi, state.R8, state.R9,
           state.R10, state.R11, state.R12, state.R13, state.R14, state.R15, state.Rip}};
}

}  // namespace

SamplingContext::SamplingContext() : stack_buffer(largest_stack_copy, '\0') {
  ULONG64 cycles = 0;
  has_cycles = QueryThreadCycleTime(GetCurrentThread(), &cycles) && cycles > 0;
}

SuspendableThread::SuspendableThread(const RemoteProcess& process, Tid tid, Handle thread, SamplingContext& context)
    : process_(process),
      tid_(tid),
      thread_(std::move(thread)),
      context_(context),
      suspend_handle_(context.suspender.open(thread_.get(), number(tid))) {}

std::optional<ThreadClocks> SuspendableThread::clocks() {
  FILETIME created{};
  FILETIME ended{};
  FILETIME kernel{};
  FILETIME user{};
  if (!GetThreadTimes(thread_.get(), &created, &ended, &kernel, &user)) return std::nullopt;
  ThreadClocks clocks{.cpu = {duration_of(user), duration_of(kernel)}};
  if (ULONG64 cycles = 0; context_.has_cycles && QueryThreadCycleTime(thread_.get(), &cycles)) clocks.cycles = cycles;
  return clocks;
}

std::string SuspendableThread::name() {
  static const auto describe =
      find_function<HRESULT WINAPI(HANDLE, wchar_t**)>(L"kernelbase.dll", "GetThreadDescription");
  wchar_t* text = nullptr;
  if (!describe || FAILED(describe(thread_.get(), &text))) return {};
  std::string name = narrow(text);
  LocalFree(text);
  return name;
}

StopResult SuspendableThread::stop() {
  if (stack_.end == 0) find_stack();
  CONTEXT state{};
  state.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;  // NOLINT(misc-redundant-expression)
  std::size_t copied = 0;

  const TimePoint start = Clock::now();
  {
    const std::optional<Suspender::Suspension> suspension = context_.suspender.suspend(suspend_handle_);
    if (!suspension || !GetThreadContext(thread_.get(), &state)) return StopFailed{};
    copied = copy_stack(state.Rsp);
  }
  const Nanoseconds length = Clock::now() - start;

  return Stop{.pid = process_.pid(),
              .tid = tid_,
              .time = start,
              .snapshot = {registers_of(state), context_.stack_buffer.substr(0, copied)},
              .site = context_.system_calls.site_of(state.Rip),
              .length = length};
}

void SuspendableThread::find_stack() {
  // Under Wine, a thread is listed before it has a TEB.
  if (teb_ == 0) {
    ThreadBasics basics{};
    NtQueryInformationThread(thread_.get(), ThreadBasicInformation, &basics, sizeof basics, nullptr);
    teb_ = basics.teb;
  }
  stack_ = {process_.read<std::uint64_t>(teb_ + teb_deallocation_stack).value_or(0),
            process_.read<std::uint64_t>(teb_ + teb_stack_base).value_or(0)};
}

// Into the context's buffer. Returns how many bytes that is.
std::size_t SuspendableThread::copy_stack(std::uint64_t rsp) {
  if (!stack_.contains(rsp)) find_stack();  // it changes stacks when it switches to a fiber
  // On a stack that Windows does not know of, only the rest of the page is sure to be there.
  const std::uint64_t above = stack_.contains(rsp) ? stack_.end - rsp : page_size - rsp % page_size;
  const std::size_t size = std::min(above, largest_stack_copy);
  return process_.read(rsp, context_.stack_buffer.data(), size) ? size : 0;
}

}  // namespace prof::platform
