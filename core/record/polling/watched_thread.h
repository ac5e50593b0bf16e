#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/record/polling/polling_context.h"
#include "core/record/polling/sample_weigher.h"
#include "core/record/polling/thread_pacer.h"
#include "core/record/polling/wait_tracker.h"

namespace prof {

// One thread under the polling sampler: it reads the thread's clocks, stops it if it may be running, and turns each
// stop into samples. Those are appended to `out`, where they wait until the process's modules have been checked.
class WatchedThread {
 public:
  WatchedThread(Pid pid, Tid tid, std::unique_ptr<PolledThread> thread, EarlierTime earlier, PollingContext& context,
                std::vector<Event>& out);

  PolledThread& polled() const { return *thread_; }
  bool is_idle() const { return pacer_.is_idle(); }
  TimePoint due() const { return pacer_.due(); }
  // Whether it could lately have changed its name, started a child or ended.
  bool was_active_lately(TimePoint now) const;
  // Since it was first watched, pauses left out.
  CpuTime used() const { return used_; }

  // At a tick. It is not stopped unless `may_stop` is set.
  void poll(bool may_stop);
  void handle(Stop stop);
  // At each of the WaitRounds.
  void inspect_wait(Nanoseconds elapsed) { waits_.inspect(*thread_, context_.time, elapsed, out_); }

  // Tells the recorder if its name has changed, or has been forgotten.
  void update_name();
  void forget_name() { name_.clear(); }

  // Reports all that is outstanding: before a pause, and at its end.
  void settle();
  // After a pause.
  void restart();

 private:
  ThreadPacer make_pacer(const ThreadClocks& baseline, bool is_known_busy) const;
  void read_clocks();
  bool must_stop_to_see_wait() const;
  void stop();
  void charge_exactly(Stop stop, CpuUse use);
  void charge_later(Stop stop, StopVerdict verdict);
  void report(SampleWeigher::Weights weights);

  Pid pid_;
  Tid tid_;
  std::unique_ptr<PolledThread> thread_;
  PollingContext& context_;
  std::vector<Event>& out_;
  std::string name_;

  ThreadPacer pacer_;
  SampleWeigher weigher_;
  WaitTracker waits_;
  CpuTime used_;
  TimePoint last_poll_;
  Nanoseconds poll_interval_{};  // between the last two
  TimePoint last_stop_;
  Registers last_registers_;
};

}  // namespace prof
