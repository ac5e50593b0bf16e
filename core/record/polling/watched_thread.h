#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/record/polling/polling_context.h"
#include "core/record/polling/sample_weigher.h"
#include "core/record/polling/stop_verdict.h"
#include "core/record/polling/thread_meter.h"
#include "core/record/polling/thread_pacer.h"
#include "core/record/polling/wait_tracker.h"

namespace prof {

// One round of looks at a process's threads.
struct Tick {
  std::uint64_t number = 0;
  Nanoseconds interval{};       // since the tick before, less the jitter, and at most longest_worth
  Nanoseconds jitter{};         // see TickGovernor. It evens out, so it is no part of a sample's worth
  Nanoseconds longest_worth{};  // of one look. A longer gap means that prof was held up, and is unseen
  bool may_stop = false;
  bool with_module_mark = false;
};

// One thread under the polling sampler: it reads the thread's clocks, stops it if it may be running, and turns each
// stop into samples. Those are appended to `out`, where they wait until the process's modules have been checked.
class WatchedThread {
 public:
  WatchedThread(Pid pid, Tid tid, std::unique_ptr<PolledThread> thread, EarlierTime earlier, PollingContext& context,
                const std::shared_ptr<InterpreterReader>& interpreter, std::vector<Event>& out);
  WatchedThread(const WatchedThread&) = delete;

  PolledThread& polled() const { return *thread_; }
  const ThreadPacer& pacer() const { return pacer_; }
  // Whether it could lately have changed its name, started a child or ended.
  bool was_active_lately(TimePoint now) const;

  // If that stopped it at once, the result is for handle(). Otherwise PolledTarget::wait_until may give one.
  std::optional<Stop> look(const Tick& tick);
  void handle(Stop stop);
  // At each of the WaitRounds.
  void inspect_wait(Nanoseconds elapsed);
  // If it is in a wait that began lately.
  void read_new_wait_again();

  // Tells the recorder if its name has changed, or has been forgotten.
  void update_name();
  void forget_name() { name_.clear(); }

  // What the system's clock has counted since it was first watched, pauses left out.
  CpuTime counted() const { return meter_.counted(); }
  // Just after the process's clock was read.
  void mark_process_reading();
  // The time that the process's clock then had, and that this thread has counted only since, or may yet count: its
  // clocks are not read while it is in a long system call, or while prof is held up.
  Nanoseconds counted_late() const;
  // The part of counted() which is not to be reported: the stops' cost, and time that is still to be given to samples.
  Nanoseconds withheld() const;
  // Adds what has been settled since the last call.
  void report_use(CpuUsed::OfProcess& process, std::vector<std::pair<UnseenCause, Nanoseconds>>& out_of_sight);

  // Settles all that is outstanding: before a pause, and at its end.
  void settle();
  // After a pause.
  void restart();

 private:
  // What was known when the thread was asked to stop.
  struct Request {
    TimePoint time;
    std::optional<ThreadState> state;
    Nanoseconds running_worth{};
    Nanoseconds waiting_worth{};
    Nanoseconds room{};  // how much more it may be worth
  };

  ThreadPacer make_pacer(ThreadPacer::Attention start) const;
  ThreadMeter::Gain take_reading(const std::optional<CpuClocks>& clocks, TimePoint asked_at, bool was_watched);
  void share_delay(Nanoseconds delay);
  void add_delay_before(const Stop& stop);
  bool may_be_running(bool has_run, std::optional<ThreadState> state_before) const;
  bool must_stop_to_see_wait(bool has_run) const;
  std::optional<Stop> stop(const Tick& tick);
  bool has_not_slept_before(const Stop& stop) const;
  bool was_off_cpu(const Stop& stop, bool was_kept_waiting) const;
  CpuUse judge(const Stop& stop, bool was_kept_waiting);
  void add_samples(Stop stop, CpuUse use, CallSites::Site site);

  Pid pid_;
  Tid tid_;
  std::unique_ptr<PolledThread> thread_;
  PollingContext& context_;
  std::vector<Event>& out_;
  std::string name_;
  SnapshotExtender extend_;

  ThreadMeter meter_;
  ThreadPacer pacer_;
  CallSites calls_;
  SampleWeigher weigher_;
  WaitTracker waits_;

  std::uint64_t last_tick_ = 0;
  TimePoint last_look_;
  TimePoint last_visit_;  // a look, or a tick that found its stop still pending
  TimePoint free_since_;  // its last look, or the end of the stop that came of that
  Request request_;       // of the latest look, whether or not that stopped it
  struct {
    TimePoint time;
    Registers registers;
    std::optional<CpuClocks> exact_clocks;
    Nanoseconds kernel_time{};
  } last_stop_;

  // The clocks were read between these two. A thread that is resumed can take prof's CPU for long in between.
  TimePoint last_reading_began_;
  TimePoint last_reading_;
  struct {
    TimePoint time;
    Nanoseconds counted{};
    Nanoseconds unread{};  // for how long it can have run unread by then
  } process_reading_;

  bool is_settled_ = false;
  bool was_refused_ = false;
  Nanoseconds reported_{};
  Nanoseconds unreported_ready_{};
};

}  // namespace prof
