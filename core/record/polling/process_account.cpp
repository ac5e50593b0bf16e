#include "core/record/polling/process_account.h"

#include <algorithm>

#include "core/record/polling/scaled.h"

namespace prof {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds least_unexplained_time = 5ms;  // Linux's clock of a running thread lags by nearly that
// The time between two readings, and what an exit and noticing it take.
constexpr Nanoseconds ordinary_unread_end = 60ms;
constexpr double noticeable_share = 0.05;

}  // namespace

ProcessAccount::ProcessAccount(Pid pid, WatchedThreads& threads, const PollingContext& context)
    : threads_(threads), context_(context), last_reading_(context.time.now()), next_report_{pid} {}

CpuTime ProcessAccount::counted_by_threads() const {
  CpuTime sum = counted_by_ended_threads_;
  for (const auto& [tid, thread] : threads_) sum = sum + thread.counted();
  return sum;
}

void ProcessAccount::add_reading(const std::optional<CpuClocks>& clocks) {
  if (!clocks) return;
  last_reading_ = context_.time.now();
  own_clock_ = clocks->best() - left_out_;
  beyond_threads_ = own_clock_ - counted_by_threads();
  least_beyond_threads_ = std::min(least_beyond_threads_, beyond_threads_.total());
  counted_late_by_ended_threads_ = {};
  for (auto& [tid, thread] : threads_) thread.mark_process_reading();
}

bool ProcessAccount::take_unexplained_gain() {
  if (beyond_threads_.total() - least_beyond_threads_ < least_unexplained_time + 2 * context_.traits.clock_step)
    return false;
  least_beyond_threads_ = beyond_threads_.total();
  return true;
}

void ProcessAccount::leave_out_time_until(const std::optional<CpuClocks>& clocks) {
  if (!clocks) return;
  last_reading_ = context_.time.now();
  left_out_ = clocks->best() - beyond_threads_ - counted_by_threads();
}

void ProcessAccount::add_ended(WatchedThread& thread) {
  thread.report_use(next_report_, out_of_sight_);
  counted_by_ended_threads_ = counted_by_ended_threads_ + thread.counted();
  withheld_by_ended_threads_ += thread.withheld();
  counted_late_by_ended_threads_ += thread.counted_late();
}

void ProcessAccount::collect_from_threads() {
  for (auto& [tid, thread] : threads_) thread.report_use(next_report_, out_of_sight_);
}

void ProcessAccount::report_use(CpuUsed& used) {
  collect_from_threads();
  Nanoseconds withheld = withheld_by_ended_threads_;
  Nanoseconds counted_twice = counted_late_by_ended_threads_;
  for (auto& [tid, thread] : threads_) {
    withheld += thread.withheld();
    counted_twice += thread.counted_late();
  }
  counted_twice = std::min(counted_twice, std::max(beyond_threads_.total(), 0ns));

  CpuTime so_far = counted_by_threads() + beyond_threads_ - CpuTime{withheld + counted_twice};
  if (context_.traits.counts_time_after_ends && so_far.total() > own_clock_.total()) so_far = own_clock_;
  next_report_.time = so_far - std::exchange(reported_, so_far);
  used.processes.push_back(std::exchange(next_report_, {next_report_.pid}));
  std::ranges::copy(std::exchange(out_of_sight_, {}), std::back_inserter(used.out_of_sight));
}

std::optional<Noted> ProcessAccount::doubt_about_end() const {
  const Nanoseconds unread = context_.time.now() - last_reading_;
  if (context_.traits.counts_time_after_ends || context_.is_paused ||
      unread <= std::max(ordinary_unread_end, scaled(own_clock_.total(), noticeable_share)))
    return std::nullopt;
  return Noted{
      "a process ended well after prof last read it, and its CPU clock went with it. So its last CPU time may be "
      "missing, "
      "even from the unseen time",
      Noted::Kind::Caveat};
}

}  // namespace prof
