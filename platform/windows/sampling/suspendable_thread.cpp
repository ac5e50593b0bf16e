#include "platform/windows/sampling/suspendable_thread.h"

#include <winternl.h>

#include <algorithm>
#include <array>

#include "platform/windows/processes/thread_registers.h"

namespace prof::platform {
namespace {

constexpr std::size_t largest_stack_copy = 512 << 10;
constexpr std::uint64_t page_size = 4096;

// They are the same in every Windows.
struct TebOffsets {
  std::uint64_t stack_base;          // the stack's highest address
  std::uint64_t stack_limit;         // its lowest that is in use, above the guard page
  std::uint64_t deallocation_stack;  // its lowest
};
constexpr TebOffsets teb_of_64_bit{8, 0x10, 0x1478};
constexpr TebOffsets teb_of_32_bit{4, 8, 0xe0c};
// A thread under WOW64 has one of each.
constexpr std::uint64_t distance_to_32_bit_teb = 0x2000;

// THREAD_BASIC_INFORMATION, which MinGW's headers lack.
struct ThreadBasics {
  std::uint64_t exit_status;
  std::uint64_t teb;
  std::array<std::uint64_t, 4> rest;
};

}  // namespace

// Stops the thread and copies it. One thread at a time may do that.
class SuspendableThread::Copier {
 public:
  Copier(std::shared_ptr<RemoteProcess> process, Tid tid, Handle thread, std::shared_ptr<SamplingContext> context)
      : process_(std::move(process)),
        tid_(tid),
        thread_(std::move(thread)),
        context_(std::move(context)),
        suspend_handle_(context_->suspender.open(thread_.get(), number(tid))) {}

  const Handle& thread() const { return thread_; }
  const std::shared_ptr<RemoteProcess>& process() const { return process_; }

  std::optional<Stop> stop(const StopRequest& request, std::string& buffer) {
    buffer.resize(largest_stack_copy);  // so that the thread is not held for that
    if (stack_.end == 0) find_stack();
    std::optional<Registers> registers;
    std::size_t copied = 0;
    const auto snapshot = [&] {
      return ThreadSnapshot{
          .registers = *registers, .stack = buffer.substr(0, copied), .arch = process_->is_32_bit() ? x86_32 : x86_64};
    };

    Stop stop{.pid = process_->pid(), .tid = tid_, .time = Clock::now()};
    {
      const std::optional<Suspender::Suspension> suspension = context_->suspender.suspend(suspend_handle_);
      if (suspension) registers = read_registers(*process_, thread_.get());
      if (!registers) return std::nullopt;
      copied = copy_stack((*registers)[Register::Rsp], buffer);
      if (request.extend) {
        stop.snapshot = snapshot();
        request.extend(stop.snapshot);
      }
      if (request.with_module_mark) stop.module_mark = process_->last_image_mark();
      if (const auto time = context_->abilities.cycle_time_of_thread(thread_.get()))
        stop.exact_clocks = {.cycle_time = time};
    }
    stop.length = Clock::now() - stop.time;
    if (!request.extend) stop.snapshot = snapshot();
    if (copied == largest_stack_copy) stop.snapshot.copy_end = CopyEnd::Limit;
    stop.site = context_->system_calls.site_of(*process_, stop.snapshot.instruction_pointer());
    return stop;
  }

 private:
  void find_stack() {
    // Under Wine, a thread is listed before it has a TEB.
    if (teb_ == 0) {
      ThreadBasics basics{};
      NtQueryInformationThread(thread_.get(), ThreadBasicInformation, &basics, sizeof basics, nullptr);
      teb_ = basics.teb + (basics.teb != 0 && process_->is_32_bit() ? distance_to_32_bit_teb : 0);
    }
    stack_ = {process_->read_pointer(teb_ + offsets_.deallocation_stack).value_or(0),
              process_->read_pointer(teb_ + offsets_.stack_base).value_or(0)};
  }

  // Returns how many bytes of the buffer it has filled.
  std::size_t copy_stack(std::uint64_t rsp, std::string& buffer) {
    if (!stack_.contains(rsp)) find_stack();  // it changes stacks when it switches to a fiber
    // On a stack that Windows does not know of, only the rest of the page is sure to be there.
    const std::uint64_t above = stack_.contains(rsp) ? stack_.end - rsp : page_size - rsp % page_size;
    const std::size_t size = std::min(above, largest_stack_copy);
    if (process_->read(rsp, buffer.data(), size)) return size;

    // A function can move rsp into the guard page, which cannot be read, before it writes anything there.
    const std::uint64_t limit = process_->read_pointer(teb_ + offsets_.stack_limit).value_or(0);
    if (!AddressRange::sized(rsp, size).contains(limit)) return 0;
    const std::size_t unwritten = limit - rsp;
    std::fill_n(buffer.begin(), unwritten, '\0');
    return process_->read(limit, buffer.data() + unwritten, size - unwritten) ? size : 0;
  }

  std::shared_ptr<RemoteProcess> process_;
  Tid tid_;
  Handle thread_;
  std::shared_ptr<SamplingContext> context_;
  SuspendHandle suspend_handle_;
  const TebOffsets& offsets_ = process_->is_32_bit() ? teb_of_32_bit : teb_of_64_bit;
  std::uint64_t teb_ = 0;
  AddressRange stack_;
};

SuspendableThread::SuspendableThread(std::shared_ptr<RemoteProcess> process, Tid tid, Handle thread, StopTools& tools)
    : tid_(tid),
      tools_(tools),
      copier_(std::make_shared<Copier>(std::move(process), tid, std::move(thread), tools.context)) {}

std::optional<CpuClocks> SuspendableThread::clocks() {
  const HANDLE thread = copier_->thread().get();
  const Abilities& abilities = tools_.context->abilities;
  FILETIME created{};
  FILETIME ended{};
  FILETIME kernel{};
  FILETIME user{};
  if (!GetThreadTimes(thread, &created, &ended, &kernel, &user)) return std::nullopt;
  CpuClocks clocks{{duration_of(user), duration_of(kernel)}, abilities.cycle_time_of_thread(thread)};
  if (clocks.cycle_time || !abilities.found().tells_state) return clocks;
  if (const std::optional<ThreadStatus> status = query_status(thread)) clocks.switches = status->switches;
  return clocks;
}

std::optional<ThreadState> SuspendableThread::state() {
  if (!tools_.context->abilities.found().tells_state) return std::nullopt;
  const std::optional<ThreadStatus> status = query_status(copier_->thread().get());
  return status ? std::optional(status->state) : std::nullopt;
}

std::string SuspendableThread::name() {
  static const auto describe =
      find_function<HRESULT WINAPI(HANDLE, wchar_t**)>(L"kernelbase.dll", "GetThreadDescription");
  wchar_t* text = nullptr;
  if (!describe || FAILED(describe(copier_->thread().get(), &text))) return {};
  std::string name = narrow(text);
  LocalFree(text);
  return name;
}

bool SuspendableThread::has_ended() { return copier_->thread().is_signalled(); }

ThreadAccess SuspendableThread::access() {
  return {tid_, [process = copier_->process()](std::uint64_t address, std::span<char> bytes) {
            return process->read(address, bytes.data(), bytes.size());
          }};
}

StopResult SuspendableThread::stop(const StopRequest& request) {
  const auto job = [copier = copier_, request](std::string& buffer) { return copier->stop(request, buffer); };
  if (request.patience) return tools_.workers.run(tid_, job, *request.patience);
  // It is running. In the time that a worker takes to wake, a short burst could be over.
  std::optional<Stop> stop = job(tools_.stack_buffer);
  return stop ? StopResult(std::move(*stop)) : StopFailed{};
}

}  // namespace prof::platform
