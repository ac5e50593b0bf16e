#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/record/polling/thread_pacer.h"
#include "platform/windows/processes/remote_process.h"
#include "platform/windows/processes/suspension.h"

namespace prof::platform {

// What all threads are sampled with.
struct ThreadTools {
  ThreadTools(Nanoseconds period, bool with_waiting);

  Suspender suspender;
  TickGovernor governor;
  bool wall;
  bool has_cycles;
  std::vector<std::uint64_t> waiting_calls;  // the system's functions that only wait; ascending
  std::string buffer;                        // so that nothing is allocated while a thread is stopped
};

// One thread of a target.
class WatchedThread {
 public:
  static constexpr DWORD access =
      THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | THREAD_SET_INFORMATION | SYNCHRONIZE;

  // The time that a new thread has already run is counted; that of an old one is not.
  WatchedThread(const RemoteProcess& process, Handle thread, bool is_new, ThreadTools& tools);

  bool is_idle() const { return pacer_.is_idle(); }
  Clock::time_point due() const { return pacer_.due(); }
  bool has_ended() const { return thread_.is_signalled(); }
  std::string name() const;
  // Since it was first watched, pauses left out.
  CpuTime used() const { return used_; }

  // Reads its clock and, if the pacer says so and `may_stop` is set, samples it.
  void poll(bool may_stop, std::vector<Event>& events);
  // Before a pause, and at its end.
  void settle(std::vector<Event>& events);
  // After a pause.
  void restart();

 private:
  ThreadPacer::Reading read_clock();
  std::optional<ThreadSnapshot> take_snapshot();
  void find_stack();
  void sample(Nanoseconds interval, std::vector<Event>& events);
  void add_weights(std::optional<ThreadPacer::Weights> weights, std::vector<Event>& events);
  void report_wait(std::vector<Event>& events);

  const RemoteProcess& process_;
  ThreadTools& tools_;
  Handle thread_;
  Tid tid_;
  SuspendHandle grip_;
  std::uint64_t environment_block_ = 0;
  std::uint64_t stack_low_ = 0;
  std::uint64_t stack_high_ = 0;

  CpuTime clock_;
  CpuTime used_;
  ThreadPacer pacer_;
  Clock::time_point last_poll_;
  Clock::time_point last_stop_;
  Registers last_registers_;
  bool is_waiting_ = false;  // at its last sample
  Nanoseconds unreported_wait_{};
};

}  // namespace prof::platform
