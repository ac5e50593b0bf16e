#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "core/calls/slowest_calls.h"
#include "platform/linux/probes/bpf_programs.h"

struct ring_buffer;

namespace prof::platform {

// Takes the calls that count_calls.bpf.c reports one by one, and tells it which are too short to be wanted.
class SlowCallRing {
 public:
  // The maps must be those of programs that time calls, and outlive it. Throws Error if the ring cannot be mapped.
  SlowCallRing(const BpfMaps& maps, Pid pid);
  SlowCallRing(const SlowCallRing&) = delete;
  SlowCallRing& operator=(const SlowCallRing&) = delete;

  void drain();
  // As SlowestCalls::take().
  std::map<std::size_t, std::vector<TimedCall>> take();

 private:
  // Samples have a thread's ID in prof's own PID namespace. This says where that can be had.
  enum class TidSource { Own, Global, Proc };

  static TidSource tid_source_for(Pid pid);
  std::optional<Tid> tid_of(const SlowCallRecord& record);
  void add(const SlowCallRecord& record);

  const BpfMaps& maps_;
  Pid pid_;
  TidSource tid_source_;
  std::map<std::uint32_t, std::optional<Tid>> tids_;  // from /proc, by global ID
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
  SlowestCalls slowest_;
  std::set<std::uint32_t> raised_thresholds_;  // the functions whose threshold the kernel has yet to be told
};

}  // namespace prof::platform
