#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/address_range.h"
#include "core/base/chore.h"
#include "core/record/address_space.h"
#include "core/record/interpreter_reader.h"
#include "core/record/polling/thread_inspector.h"

// What the polling sampler asks of a system. ptrace, Windows and the tests' simulated machine implement it.
// An implementation reports what the system says, and draws no conclusion from it: whether to stop a thread, whether it
// was running, and what a sample is worth are all decided by the sampler.
// Any process or thread can end at any moment, which is no error.
namespace prof {

// Where a thread was when it was stopped.
enum class StopSite {
  UserCode,
  SystemCall,   // in one, or just back from it. It may be blocked there, or busy in the kernel
  WaitingCall,  // in a system call that is known to do nothing but wait
};

// A thread was stopped, copied and resumed.
struct Stop {
  Pid pid{};
  Tid tid{};
  TimePoint time;
  ThreadSnapshot snapshot;
  StopSite site = StopSite::UserCode;
  // Read while it was stopped, on a system whose clocks are exact at that moment.
  std::optional<CpuClocks> exact_clocks;
  // How long it was kept from running, where that is known.
  std::optional<Nanoseconds> length;
  // If it was asked for: PolledProcess::module_mark, read while the thread was stopped.
  std::optional<std::string> module_mark;
};

struct StopRequest {
  // A thread stops only when it has a CPU. One that is not known to have one is waited for this long, at most.
  std::optional<Nanoseconds> patience;
  bool with_module_mark = false;
  SnapshotExtender extend;  // unless it is empty, it is called before the thread is resumed
};

// The thread will stop when it next runs, and PolledTarget::wait_until will return the Stop.
struct StopRequested {};

struct StopFailed {
  std::string reason;  // for a note; empty if the thread has only ended
};

using StopResult = std::variant<Stop, StopRequested, StopFailed>;

class PolledThread : public ThreadInspector {
 public:
  // Empty if it has none, or has ended.
  virtual std::string name() = 0;
  // Only for a system that goes on listing a thread after its end.
  virtual bool has_ended() { return false; }
  // The live processes that it has started, where the system lists them.
  virtual std::vector<Pid> children() { return {}; }
  virtual ThreadAccess access() = 0;

  virtual StopResult stop(const StopRequest& request) = 0;
  // Whether a StopRequested has not been answered yet.
  virtual bool is_stop_pending() const { return false; }
};

struct ListedThread {
  Tid tid{};
  std::unique_ptr<PolledThread> opened;  // null for a thread that the caller knows already
};

// On Linux one executable segment; on Windows a whole image.
struct CodeRegion {
  AddressRange range;
  std::uint64_t file_id = 0;  // differs between any two files that could be mapped there; 0 for code in no file
  std::string path;
  std::uint64_t headers = 0;  // where the file's first byte is mapped; 0 if it is not
};

struct ModuleList {
  std::string program_path;  // a change means that the process has begun another program
  std::vector<CodeRegion> regions;
  std::string mark;  // what PolledProcess::module_mark is while this list is true
};

// The list is the same as last time, or the process has gone.
struct ModulesUnchanged {};
// The list does not exist yet, or the process was changing it while it was read.
struct ModulesInFlux {};

using ModuleListing = std::variant<ModulesUnchanged, ModulesInFlux, ModuleList>;

// It must outlive its threads.
class PolledProcess {
 public:
  virtual ~PolledProcess() = default;

  virtual std::string name() = 0;
  virtual bool has_ended() = 0;
  // The system's own total, which includes threads that have ended. Nothing if it can no longer be read.
  virtual std::optional<CpuClocks> clocks() = 0;

  virtual std::vector<ListedThread> list_threads(const std::function<bool(Tid)>& is_known) = 0;

  virtual ModuleListing list_modules() = 0;
  // A value that changes whenever a module is loaded. Nothing before the loader has begun, and after the process has
  // gone.
  virtual std::optional<std::string> module_mark() = 0;
  // Far cheaper than the lists. While it stays the same, no thread, child or module has come or gone. Nothing if the
  // system has no such thing.
  virtual std::optional<std::string> change_mark() { return std::nullopt; }
  // For a region of the latest ModuleList. It finds the file, so it is slow.
  virtual Mapping mapping_of(const CodeRegion& region) = 0;
  // Null on a system that lists generated code among its regions.
  virtual std::shared_ptr<GeneratedCode> generated_code() { return nullptr; }
};

enum class ClockKind {
  Exact,           // at a stop, at least
  RoundedDown,     // right, but only in whole steps
  ChargedAtTicks,  // each step goes whole to the thread that runs at that instant, so it can miss a thread for good
};

// What a system can do, and how often it can afford to be asked.
struct PollingTraits {
  System system = System::Linux;
  std::string sampler_name;

  bool tells_state = false;             // ThreadInspector::state answers
  bool reads_blocked_stacks = false;    // and so does read_blocked_stack
  bool has_cheap_module_mark = false;   // otherwise it costs as much as the list
  bool announces_children = false;      // a recorded process's new children are all found without a search
  bool counts_time_after_ends = false;  // what a process uses after its last reading is in TimeAfterEnds

  ClockKind clock = ClockKind::Exact;  // of CpuClocks::best
  Nanoseconds clock_step{};            // of CpuClocks::cpu, unless that is exact
  Nanoseconds cpu_per_stop{};          // what a stop adds to a thread's cycles
  int cpus = 1;                        // needed only with ClockKind::ChargedAtTicks

  Nanoseconds shortest_period{};        // between ticks, whatever rate is asked for
  double least_share_of_period = 0;     // that a late tick still leaves before the next one
  Chore::Pace listing_pace;             // for listing one process's threads
  Chore::Pace process_clock_pace;       // for reading the clocks of all processes
  Nanoseconds longest_idle_interval{};  // between readings of an idle thread's clocks
  double idle_share_of_period = 1;      // that may go on those readings
  double watch_share_of_period = 0;     // that may go on threads that are asleep, but have run recently
};

// How a process comes to be recorded.
enum class Relation {
  Attached,
  Command,     // it has not yet begun its program
  Descendant,  // of a process that is being recorded
};

struct TimeAfterEnds {
  CpuTime of_unread_children;  // descendants that ended before their clocks were read
  Nanoseconds of_exits{};      // in the processes' clocks, but used after their last code had run
};

// A machine's processes. It must outlive them.
class PolledTarget {
 public:
  virtual ~PolledTarget() = default;

  virtual const PollingTraits& traits() const = 0;

  // Throws Error if the process cannot be sampled. Null for a descendant that is not to be followed.
  virtual std::unique_ptr<PolledProcess> open(Pid pid, Relation relation) = 0;

  // Sleeps until then, and returns the requested stops that happened meanwhile.
  virtual std::vector<Stop> wait_until(TimePoint time) = 0;

  // Since the last call, where that is known.
  virtual TimeAfterEnds time_after_ends() { return {}; }

  // Sampling is over. From when this returns, no thread is kept stopped.
  virtual void release() = 0;
};

}  // namespace prof
