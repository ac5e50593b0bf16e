#pragma once

#include <cstdint>
#include <vector>

#include "core/record/sampler.h"
#include "platform/linux/sampling/perf/perf_ring.h"

namespace prof::platform {

// All of one recording's perf events, and the rings that they write to. Each thread that exists at the start gets
// events of its own for every CPU; later threads and processes inherit them.
class PerfEventSet {
 public:
  // Events that have been opened, and are closed again unless they are given to keep().
  struct Opened {
    std::vector<Descriptor> sampling;
    std::vector<Descriptor> tasks;
  };

  // As read() gives them for one event.
  struct Counts {
    std::int64_t nanoseconds = 0;
    std::uint64_t lost = 0;
  };

  enum class Start { Now, AtExec };

  // Throws PerfForbidden if this user may have no perf events, and Error for any other refusal.
  explicit PerfEventSet(const SamplerOptions& options);

  bool covers_kernel() const { return !sampling_.exclude_kernel; }
  bool is_paused() const { return is_paused_; }
  const Rings& rings() const { return rings_; }

  // For a thread, or for every_process. Returns errno, or 0 once it has added the events to `opened`.
  int open(int thread, Start start, Opened& opened) const;
  void keep(Opened opened);

  void set_paused(bool paused);
  // Closes the events whose thread, and all that inherited from it, have ended. Their counts are kept.
  void close_ended();
  // Of all sampling events so far.
  Counts read_counts() const;
  void close();

 private:
  perf_event_attr sampling_;
  Rings rings_;
  Opened opened_;
  Counts ended_counts_;
  bool is_paused_;
};

}  // namespace prof::platform
