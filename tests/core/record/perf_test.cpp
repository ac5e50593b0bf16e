#include "core/base/error.h"
#include "core/record/perf/perf_abi.h"
#include "core/record/perf/record_merger.h"
#include "core/record/perf/task_tracker.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

constexpr Pid pid{10};
constexpr Tid tid{10};

TimePoint at(int microseconds) { return TimePoint(std::chrono::microseconds(microseconds)); }

PerfRecord sample_of(std::uint64_t event_id, std::uint32_t cpu) {
  return {at(1), pid, tid, event_id, cpu, PerfRecord::Sample{{pid, tid, running_time, Nanoseconds(1ms).count()}}};
}

template <class What>
int count_of(EventQueue& queue) {
  int count = 0;
  while (const std::optional<Event> event = queue.pop(0ms)) count += std::holds_alternative<What>(event->what) ? 1 : 0;
  return count;
}

TEST_CASE("records of several rings are released in time order, and only up to the round's start") {
  RecordMerger merger;
  for (const int time : {5, 30, 2, 9}) merger.push({at(time)});
  std::vector<TimePoint> times;
  const auto receive = [&](const PerfRecord& record) { times.push_back(record.time); };
  merger.release(at(10), receive);
  merger.push({at(20)});
  merger.release(at(40), receive);
  CHECK(times == std::vector{at(2), at(5), at(9), at(20), at(30)});
}

TEST_CASE("a thread that both inherited an event and was given one is counted once") {
  EventQueue queue;
  TaskTracker tracker(queue, 1ms);
  tracker.add_thread(at(0), pid, tid, "host");
  for (PerfRecord record : {sample_of(1, 0), sample_of(7, 0), sample_of(2, 1), sample_of(8, 1), sample_of(1, 0)})
    tracker.handle(record);
  CHECK(count_of<Sampled>(queue) == 3);
}

TEST_CASE("a process ends with its last thread, not its first") {
  EventQueue queue;
  TaskTracker tracker(queue, 1ms);
  tracker.add_thread(at(0), pid, tid, "host");
  for (PerfRecord record :
       {PerfRecord{at(1), pid, Tid{11}, 0, 0, PerfRecord::Fork{pid, tid}}, PerfRecord{at(2), pid, tid}})
    tracker.handle(record);
  CHECK(tracker.knows(pid));
  PerfRecord last{at(3), pid, Tid{11}};
  tracker.handle(last);
  CHECK_FALSE(tracker.knows(pid));
  CHECK(count_of<ProcessEnded>(queue) == 1);
}

TEST_CASE("many short threads call for sampling whole CPUs, of which only known threads' samples are kept") {
  EventQueue queue;
  TaskTracker tracker(queue, 1ms);
  tracker.add_thread(at(0), pid, tid, "host");
  for (int index = 0; index < 10; ++index) {
    CHECK(tracker.loses_time_to_short_threads() == (index >= 8));
    for (PerfRecord record :
         {PerfRecord{at(1), pid, Tid{11}, 0, 0, PerfRecord::Fork{pid, tid}}, PerfRecord{at(900), pid, Tid{11}}})
      tracker.handle(record);
  }
  CHECK(tracker.take_new_spawners() == std::vector{std::pair(pid, tid)});

  tracker.add_cpu_wide_event(9);
  PerfRecord stranger = sample_of(9, 0);
  stranger.pid = Pid{77};
  for (PerfRecord record : {sample_of(1, 0), sample_of(9, 0), stranger}) tracker.handle(record);
  CHECK(count_of<Sampled>(queue) == 2);
}

TEST_CASE("a thread's own timer that runs on beside a whole CPU's does not count its time twice") {
  EventQueue queue;
  TaskTracker tracker(queue, 1ms);
  tracker.add_thread(at(0), pid, tid, "host");
  tracker.add_cpu_wide_event(9);
  for (PerfRecord record : {sample_of(1, 0), sample_of(9, 0), sample_of(1, 0), sample_of(9, 0), sample_of(1, 0)})
    tracker.handle(record);
  CHECK(count_of<Sampled>(queue) == 3);
}

TEST_CASE("a thread needs a timer of its own only once one of its children has ended") {
  EventQueue queue;
  TaskTracker tracker(queue, 1ms);
  tracker.add_thread(at(0), pid, tid, "host");
  const Pid child{20};
  for (PerfRecord record : {PerfRecord{at(1), pid, Tid{11}, 0, 0, PerfRecord::Fork{pid, tid}},
                            PerfRecord{at(2), child, Tid{20}, 0, 0, PerfRecord::Fork{pid, tid}},
                            PerfRecord{at(3), child, Tid{20}, 0, 0, PerfRecord::Comm{"tool", true}}})
    tracker.handle(record);
  CHECK(tracker.take_new_spawners().empty());
  PerfRecord end{at(900), child, Tid{20}};
  tracker.handle(end);
  CHECK(tracker.take_new_spawners() == std::vector{std::pair(pid, tid)});
}

TEST_CASE("short programs count as short threads, and their own timers' samples are doubted") {
  const int samples_of_host = GENERATE(0, 100);
  const std::uint64_t event_id = GENERATE(1, 9);
  EventQueue queue;
  TaskTracker tracker(queue, 1ms);
  tracker.add_cpu_wide_event(9);
  tracker.add_thread(at(0), pid, tid, "host");
  std::vector<PerfRecord> records(samples_of_host, sample_of(1, 0));
  for (std::uint32_t child = 20; child < 30; ++child) {
    const auto add = [&](PerfRecord record) {
      record.pid = Pid{child};
      record.tid = Tid{child};
      records.push_back(std::move(record));
    };
    add({.time = at(1), .what = PerfRecord::Fork{pid, tid}});
    add({.time = at(2), .what = PerfRecord::Comm{"cc", true}});
    add(sample_of(event_id, 0));
    add({.time = at(1500), .what = PerfRecord::Exit{}});
  }
  for (PerfRecord& record : records) tracker.handle(record);
  CHECK(tracker.loses_time_to_short_threads());
  CHECK(tracker.may_be_skewed_by_short_threads() == (samples_of_host == 0 && event_id == 1));
}

TEST_CASE("a perf record whose time could overflow a difference is refused") {
  const auto parse_at = [](std::int64_t time) {
    const struct {
      perf_abi::Header header;
      std::uint64_t pid_and_tid;
      std::int64_t time;
      std::uint64_t event_id, cpu;
    } record{{perf_abi::record_switch, 0, 40}, 0, time, 0, 0};
    return parse_perf_record({reinterpret_cast<const char*>(&record), sizeof record}, {}, {});
  };
  CHECK(parse_at(5)->time == TimePoint(5ns));
  CHECK_THROWS_AS(parse_at(-1), Error);
  CHECK_THROWS_AS(parse_at(std::int64_t{1} << 62), Error);
}

TEST_CASE("a perf record that is cut short is refused") {
  const perf_abi::Header header{perf_abi::record_sample, 0, 48};
  CHECK_THROWS_AS(
      parse_perf_record(std::string(reinterpret_cast<const char*>(&header), sizeof header) + std::string(40, '\1')),
      Error);
}

}  // namespace
}  // namespace prof::test
