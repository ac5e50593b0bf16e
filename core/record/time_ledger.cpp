#include "core/record/time_ledger.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/record/short_life.h"

namespace prof {
namespace {

using namespace std::chrono_literals;

// Clocks lag by a scheduler tick, or move in steps, and each CPU that a thread visits can hold back part of a period.
constexpr Nanoseconds least_standing_balance = 20ms;
constexpr int standing_periods = 5;
// When an account is closed, less than this part of its clock is not worth a row.
constexpr int negligible_divisor = 100;
constexpr double notable_stolen_share = 0.05;

}  // namespace

void TimeLedger::add_sample(Pid pid, Tid tid, Nanoseconds weight) {
  ProcessAccount& process = processes_[pid];
  process.threads[tid].balance -= weight;
  process.own.balance -= weight;
  whole_.balance -= weight;
  sampled_ += weight;
}

void TimeLedger::add_lost_samples(std::uint64_t count) {
  out_of_sight_[UnseenCause::LostSamples] += static_cast<std::int64_t>(count) * period_;
}

void TimeLedger::end_thread(Pid pid, Tid tid) { processes_[pid].threads[tid].has_ended = true; }

void TimeLedger::end_process(Pid pid) { processes_[pid].own.has_ended = true; }

std::vector<TimeLedger::Unseen> TimeLedger::read_clocks(const CpuUsed& used) {
  for (const auto& [cause, time] : used.out_of_sight) out_of_sight_[cause] += time;
  CpuTime gain = used.other_processes;
  for (const CpuUsed::OfProcess& reading : used.processes) {
    ProcessAccount& process = processes_[reading.pid];
    process.was_listed = true;
    process.own.credit(reading.time.total());
    for (const CpuUsed::OfThread& thread : reading.threads) process.threads[thread.tid].credit(thread.time);
    gain = gain + reading.time;
  }
  clock_ = clock_ + gain;
  whole_.credit(gain.total());

  std::vector<Unseen> found;
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    ProcessAccount& process = entry->second;
    const bool was_listed = std::exchange(process.was_listed, false);
    const bool closes = used.is_last || (process.own.has_ended && !was_listed);
    settle(entry->first, process, closes, found);
    entry = closes ? processes_.erase(entry) : std::next(entry);
  }

  // What is left is of children that were never read, and of ended ones whose remainders were each too small to place.
  Nanoseconds rest = whole_.balance;
  for (const auto& [pid, process] : processes_) rest -= std::max(process.own.balance, 0ns);
  if (is_due(rest, whole_, used.is_last)) charge({.cause = UnseenCause::ShortProcesses, .time = rest}, found);
  return found;
}

std::optional<Noted> TimeLedger::stolen_time_note(Nanoseconds stolen) const {
  // Some of it was stolen from other programs, and samples also exceed a clock that went with its process.
  const Nanoseconds excess = std::min(stolen, -whole_.balance);
  if (excess < least_standing_balance) return std::nullopt;
  const double share = to_seconds(excess) / to_seconds(sampled_);
  if (share <= notable_stolen_share) return std::nullopt;
  return Noted{fmt::format("up to {:.3f} s of the {:.3f} s sampled ({:.0f}%) is steal time, when the hypervisor ran "
                           "something else, so times are too high; record again when this virtual machine's host is "
                           "less busy",
                           to_seconds(excess), to_seconds(sampled_), 100 * share),
               Noted::Kind::Caveat};
}

void TimeLedger::settle(Pid pid, ProcessAccount& process, bool closes, std::vector<Unseen>& found) {
  const auto charge_process = [&](std::optional<Tid> tid, UnseenCause cause, Nanoseconds time) {
    process.own.balance -= time;
    charge({pid, tid, cause, time}, found);
  };

  // Its clock went with it while prof was held up, so only their count tells of the samples that were lost meanwhile.
  if (closes && process.own.balance < -least_standing_balance) {
    const Nanoseconds lost = std::exchange(out_of_sight_[UnseenCause::LostSamples], {});
    if (lost > 0ns) found.push_back({pid, std::nullopt, UnseenCause::LostSamples, lost});
  }

  Nanoseconds standing{};
  for (auto& [tid, thread] : process.threads) {
    // Where other threads have more samples than their clocks, the process's own clock has the last word.
    const Nanoseconds time = std::min(thread.balance, process.own.balance);
    if (is_due(time, thread, closes || thread.has_ended)) {
      thread.balance -= time;
      const bool was_short =
          thread.has_ended && process.threads.size() > 1 && thread.clock < short_life_periods * period_;
      charge_process(tid, was_short ? UnseenCause::ShortThreads : UnseenCause::BetweenSamples, time);
    }
    if (!closes && !thread.has_ended) standing += std::max(thread.balance, 0ns);
  }

  const Nanoseconds rest = process.own.balance - standing;
  if (is_due(rest, process.own, closes)) {
    // A process's last moments come after the last reading of its thread's clock.
    const bool is_of_only_thread = closes && process.threads.size() == 1 && !process.has_lost_threads;
    if (is_of_only_thread) {
      charge_process(process.threads.begin()->first, UnseenCause::BetweenSamples, rest);
    } else {
      charge_process(std::nullopt, UnseenCause::ShortThreads, rest);
    }
  }
  if (process.own.has_ended) return;
  if (std::erase_if(process.threads, [](const auto& thread) { return thread.second.has_ended; }) > 0)
    process.has_lost_threads = true;
}

bool TimeLedger::is_due(Nanoseconds time, const Account& account, bool closes) const {
  return time >= (closes ? std::max(period_, account.clock / negligible_divisor)
                         : std::max({least_standing_balance, standing_periods * period_, 2 * largest_weight_}));
}

// The causes that are known take their parts first.
void TimeLedger::charge(Unseen unseen, std::vector<Unseen>& found) {
  whole_.balance -= unseen.time;
  for (auto& [cause, left] : out_of_sight_) {
    const Nanoseconds part = std::min(left, unseen.time);
    if (part <= 0ns) continue;
    found.push_back({unseen.pid, unseen.tid, cause, part});
    left -= part;
    unseen.time -= part;
  }
  if (unseen.time > 0ns) found.push_back(unseen);
}

}  // namespace prof
