#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/record/event.h"

namespace prof {

// Finds the CPU time that no sample saw, by holding the samples against the system's clocks.
// There is an account for each thread, for each process, and for the whole recording. Each is credited with its clock
// and debited with its samples. Unseen time goes to the narrowest account that shows it, so what a process's clock has
// beyond its threads' is that of threads whose own clocks were never read.
// While sampling goes on, a balance of a few periods is only the time since the last sample, and is left to stand.
class TimeLedger {
 public:
  struct Unseen {
    std::optional<Pid> pid;  // nothing for processes whose clocks were never read
    std::optional<Tid> tid;  // likewise
    UnseenCause cause{};
    Nanoseconds time{};
  };

  explicit TimeLedger(Nanoseconds period) : period_(period) {}

  void add_sample(Pid pid, Tid tid, Nanoseconds weight);
  // Under overload one sample stands for a block of them, and can come anywhere in it. A block can also be twice as
  // long as any before. So a balance of twice the largest such weight is left to stand too.
  void allow_for_weight(Nanoseconds weight) { largest_weight_ = std::max(largest_weight_, weight); }
  void add_lost_samples(std::uint64_t count);
  // A thread's account is closed at the next reading, and a process's at the first that does not list it.
  void end_thread(Pid pid, Tid tid);
  void end_process(Pid pid);

  std::vector<Unseen> read_clocks(const CpuUsed& used);
  bool has_account(Pid pid) const { return processes_.contains(pid); }
  CpuTime clock() const { return clock_; }
  // After the last reading: a caveat if the samples have notably more time than the clocks, and stolen time explains
  // it.
  std::optional<Noted> stolen_time_note(Nanoseconds stolen) const;

 private:
  struct Account {
    Nanoseconds balance{};
    Nanoseconds clock{};
    bool has_ended = false;

    void credit(Nanoseconds time) {
      balance += time;
      clock += time;
    }
  };
  struct ProcessAccount {
    Account own;
    std::unordered_map<Tid, Account> threads;
    bool was_listed = false;        // in the latest reading
    bool has_lost_threads = false;  // some ended while it ran on
  };

  void settle(Pid pid, ProcessAccount& process, bool closes, std::vector<Unseen>& found);
  bool is_due(Nanoseconds time, const Account& account, bool closes) const;
  void charge(Unseen unseen, std::vector<Unseen>& found);

  Nanoseconds period_;
  Nanoseconds largest_weight_{};
  CpuTime clock_;
  Nanoseconds sampled_{};
  Account whole_;
  std::unordered_map<Pid, ProcessAccount> processes_;
  std::map<UnseenCause, Nanoseconds> out_of_sight_;  // known causes, with the time that each can still explain
};

}  // namespace prof
