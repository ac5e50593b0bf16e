#include "platform/linux/sampling/wait_poller.h"

#include <algorithm>
#include <cerrno>

#include "platform/linux/processes/proc_files.h"

namespace prof::platform {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t stack_limit = 128 << 10;
constexpr Nanoseconds report_interval = 100ms;

}  // namespace

WaitPoller::WaitPoller(std::uint32_t rate_hz, EventQueue& notes)
    : period_(std::max<Nanoseconds>(Nanoseconds(1s) / rate_hz, 2003us)), notes_(notes) {}

void WaitPoller::tick(const std::vector<std::pair<Pid, Tid>>& threads, const Receive& receive) {
  const Clock::time_point now = Clock::now();
  const Nanoseconds elapsed = now - last_tick_.value_or(now);
  last_tick_ = now;

  for (const auto& [pid, tid] : threads) {
    auto entry = threads_.find(tid);
    if (entry == threads_.end()) entry = threads_.emplace(tid, Watched{pid, ThreadProbe(pid, tid)}).first;
    Watched& thread = entry->second;
    const std::optional<ThreadActivity> activity = thread.probe.activity();
    thread.is_listed = activity.has_value();
    if (activity && activity == thread.blocked_at) {
      thread.unreported += elapsed;
      if (now - thread.last_report >= report_interval) report_rest(tid, thread, receive);
      continue;
    }
    report_rest(tid, thread, receive);
    thread.blocked_at.reset();
    std::optional<ThreadSnapshot> snapshot = activity ? read_blocked(tid, thread) : std::nullopt;
    if (!snapshot) continue;
    // If it ran meanwhile, the copy may be torn. The time is still waiting, with no callers.
    if (thread.probe.activity() == activity) {
      thread.blocked_at = activity;
    } else {
      snapshot->stack.clear();
    }
    thread.last_report = Clock::now();
    receive({thread.last_report, ThreadSampled{pid, tid, elapsed, waiting_time, std::move(*snapshot)}});
  }
  for (auto& [tid, thread] : threads_) {
    if (!thread.is_listed) report_rest(tid, thread, receive);
  }
  std::erase_if(threads_, [](auto& entry) { return !entry.second.is_listed; });
  for (auto& entry : threads_) entry.second.is_listed = false;
  // With very many threads, polling keeps to a tenth of a core.
  next_tick_ = now + std::max<Nanoseconds>(period_, std::min<Nanoseconds>(10 * (Clock::now() - now), 50ms));
}

void WaitPoller::forget(const Receive& receive) {
  for (auto& [tid, thread] : threads_) report_rest(tid, thread, receive);
  threads_.clear();
  last_tick_.reset();
}

void WaitPoller::report_rest(Tid tid, Watched& thread, const Receive& receive) {
  if (thread.unreported == Nanoseconds{}) return;
  thread.last_report = Clock::now();
  receive({thread.last_report, ThreadSampled{.pid = thread.pid,
                                             .tid = tid,
                                             .weight = std::exchange(thread.unreported, {}),
                                             .metric = waiting_time,
                                             .repeats_wait = true}});
}

std::optional<ThreadSnapshot> WaitPoller::read_blocked(Tid tid, const Watched& thread) {
  if (thread.probe.is_runnable()) return std::nullopt;
  const std::optional<std::string> call = read_file(proc_path(thread.pid, tid, "syscall"));
  if (!call && (errno == EPERM || errno == EACCES)) {
    notes_.push(
        {{},
         Noted{"waiting is shown without stacks, because reading them is denied, as Yama's "
               "kernel.yama.ptrace_scope=1 does for all but one's own children: launch the target, or use sudo"}});
    return ThreadSnapshot{};
  }
  if (!call || call->starts_with("running")) return std::nullopt;

  // The call's number and arguments, if it is in one; then rsp and rip.
  std::vector<std::uint64_t> values;
  for (std::string_view text = *call; text.size() > 1;) values.push_back(take_number(text, 16));
  if (values.size() < 3 || values.back() == 0) return std::nullopt;  // a kernel thread, or one that is ending
  ThreadSnapshot snapshot{.knows_all_registers = false};
  snapshot.registers[Register::Rip] = values.back();
  snapshot.registers[Register::Rsp] = values[values.size() - 2];
  snapshot.stack = read_stack(tid, snapshot.registers[Register::Rsp], stack_limit);
  return snapshot;
}

}  // namespace prof::platform
