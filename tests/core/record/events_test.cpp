// Hardware events on made-up machines and records. The numbers are those of perf_event_open(2).

#include "core/base/byte_writer.h"
#include "core/base/error.h"
#include "core/record/perf/counter_sum.h"
#include "core/record/perf/event_setup.h"
#include "core/record/perf/perf_abi.h"
#include "core/record/perf/task_tracker.h"
#include "core/record/sample_thinner.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

EventRequest request(const std::string& typed) { return parse_events({typed}).at(0); }

template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what() + ('\n' + error.hint());
  }
  return "no refusal";
}

EventMachine machine_with_precision(int most) {
  return {.cpus = {0, 1},
          .has_counters = true,
          .may_sample_kernel = true,
          .try_to_open = [most](const EventAttributes& attributes, int /*cpu*/) {
            return attributes.precise_ip <= most ? std::errc() : std::errc::operation_not_supported;
          }};
}

TEST_CASE("each of perf's names has its type and config") {
  const auto [typed, name, type, config] = GENERATE(table<std::string, std::string, std::uint32_t, std::uint64_t>(
      {{"cycles", "cycles", 0, 0},
       {"cpu-cycles", "cycles", 0, 0},
       {"instructions", "instructions", 0, 1},
       {"cache-misses", "cache-misses", 0, 3},
       {"branch-instructions", "branches", 0, 4},
       {"branch-misses", "branch-misses", 0, 5},
       {"ref-cycles", "ref-cycles", 0, 9},
       {"faults", "page-faults", 1, 2},
       {"cs", "context-switches", 1, 3},
       {"migrations", "cpu-migrations", 1, 4},
       {"major-faults", "major-faults", 1, 6},
       {"l1-dcache-load-misses", "L1-dcache-load-misses", 3, 0x10000},
       {"LLC-stores", "LLC-stores", 3, 0x102},
       {"dTLB-prefetch-misses", "dTLB-prefetch-misses", 3, 0x10203},
       {"r01C2", "r1c2", 4, 0x1c2}}));
  const EventRequest event = request(typed);
  CHECK(event.name == name);
  CHECK(number(event.type) == type);
  CHECK(event.config == config);
  CHECK(recorded_event_name(typed) == name);
}

TEST_CASE("a list of events may have periods and repeats, and a mistake in it says what to type") {
  const std::vector<EventRequest> events = parse_events({"cycles:5000,faults", "page-faults"});
  REQUIRE(events.size() == 2);
  CHECK(events[0].period == 5000);
  const auto [typed, advice] =
      GENERATE(table<std::string, std::string>({{"cache-mises", "the nearest are: cache-misses"},
                                                {"cycles:u", "use -e cycles:"},
                                                {"cycles:0", "-e cycles:1000"},
                                                {"cycles:", "-e cycles:1000"},
                                                {"cycles,", "no event ''"},
                                                {"cs:1,cs:2", "two periods"},
                                                {"task-clock", "always sampled"}}));
  CHECK_THAT(refusal_of([&typed] { parse_events({typed}); }), Contains(advice));
}

TEST_CASE("a hardware event gets the best precision that the CPU accepts") {
  const int most = GENERATE(0, 1, 2, 3);
  const EventSetup setup = set_up_event(request("cycles"), machine_with_precision(most));
  CHECK(setup.attributes_by_cpu.at(1) == EventAttributes{0, 0, std::nullopt, true, most});
  CHECK(setup.metric.has_skid == (most < 2));
}

TEST_CASE("a software event has a fixed period, and does not ask for it in its samples") {
  const EventSetup setup = set_up_event(request("page-faults:10"), machine_with_precision(0));
  CHECK(setup.attributes_by_cpu.at(0) == EventAttributes{1, 2, 10, false, 0});
  CHECK_FALSE(setup.metric.has_skid);
}

TEST_CASE("on a hybrid CPU, each core gets the event of its own kind") {
  EventMachine machine = machine_with_precision(3);
  machine.core_kinds = {{"cpu_core", 4, {0}}, {"cpu_atom", 10, {1}}};
  const auto on_cpu = [&](const char* name, int cpu) {
    const EventAttributes attributes = set_up_event(request(name), machine).attributes_by_cpu.at(cpu);
    return std::vector<std::uint64_t>{attributes.type, attributes.config};
  };
  using Pair = std::vector<std::uint64_t>;
  CHECK(on_cpu("instructions", 0) == Pair{0, 0x4'0000'0001});
  CHECK(on_cpu("instructions", 1) == Pair{0, 0xa'0000'0001});
  CHECK(on_cpu("LLC-loads", 1) == Pair{3, 0xa'0000'0002});
  CHECK(on_cpu("rc0", 1) == Pair{10, 0xc0});
  CHECK(on_cpu("page-faults", 1) == Pair{1, 2});

  machine.try_to_open = [](const EventAttributes&, int cpu) {
    return cpu == 0 ? std::errc() : std::errc::no_such_file_or_directory;
  };
  CHECK_THAT(refusal_of([&] { on_cpu("LLC-loads", 0); }), Contains("cpu_atom cannot sample LLC-loads"));
}

TEST_CASE("an event is refused for lack of counters or of privilege") {
  EventMachine machine = machine_with_precision(3);
  const auto refusal = [&](const char* name) { return refusal_of([&] { set_up_event(request(name), machine); }); };
  machine.try_to_open = [](const EventAttributes&, int) { return std::errc::permission_denied; };
  CHECK_THAT(refusal("cycles"), Contains("CAP_PERFMON"));
  machine.has_counters = machine.may_sample_kernel = false;
  machine.is_virtual = true;
  CHECK_THAT(refusal("cycles"), Contains("this virtual machine has none"));
  CHECK_THAT(refusal("cpu-migrations"), Contains("perf_event_paranoid=1"));
}

TEST_CASE("a multiplexed counter is scaled by its time, and a thread's moving between CPUs is not multiplexing") {
  const auto described = [](std::vector<CounterReading> thread, bool is_hardware = true, std::uint64_t ran_ns = 1000) {
    CounterSum sum;
    sum.add(thread, {0, ran_ns, ran_ns});
    Metric metric;
    sum.describe(metric, is_hardware, 0);
    return metric;
  };
  const Metric moved = described({{300, 1000, 300}, {700, 1001, 700}});
  CHECK(moved.counted == 1000);
  CHECK(moved.scale == 1);
  const Metric shared = described({{100, 1000, 100}, {150, 1000, 150}});
  CHECK(shared.counted == 1000);
  CHECK(shared.scale == 4);
  CHECK(shared.counted_share == 0.25);
  // Short threads that each stay on one CPU add nothing to the other's enabled time.
  CHECK(described({{100, 500, 250}, {100, 500, 250}}).scale == 2);
  CHECK(described({{0, 1000, 0}}).counted_share == 0);
  CHECK(described({{0, 0, 0}}, true, 0).counted_share == 1);
  CHECK(described({{250, 1000, 250}}, false).counted == 250);
}

// Feeds one thread's records, as the kernel lays them out, to a tracker.
class Ring {
 public:
  static constexpr std::uint64_t time_id = 1;
  static constexpr std::uint64_t cycles_id = 2;
  static constexpr std::uint64_t faults_id = 3;
  static constexpr std::uint64_t inherited_faults_id = 4;

  Ring() { tracker_.add_thread({}, Pid{7}, Tid{7}, "host"); }

  void sample(Nanoseconds time, std::uint64_t id, std::optional<std::uint64_t> period) {
    ByteWriter out;
    add_common_fields(out, time, id);
    if (period) out.fixed(*period);
    // No call chain, registers or stack.
    for (int field = 0; field < 3; ++field) out.fixed(std::uint64_t{0});
    feed(perf_abi::record_sample, out);
  }

  void throttle(std::uint32_t type, Nanoseconds time, std::uint64_t id) {
    ByteWriter out;
    for (const std::uint64_t field : {static_cast<std::uint64_t>(time.count()), id, id}) out.fixed(field);
    add_common_fields(out, time, id);
    feed(type, out);
  }

  std::map<MetricId, std::vector<std::int64_t>> weights() {
    std::map<MetricId, std::vector<std::int64_t>> all;
    while (const std::optional<Event> event = queue_.pop(0ms)) {
      if (const auto* sampled = std::get_if<Sampled>(&event->what))
        all[sampled->metric].push_back(std::get<std::int64_t>(sampled->value));
    }
    return all;
  }
  TaskTracker& tracker() { return tracker_; }

 private:
  static void add_common_fields(ByteWriter& out, Nanoseconds time, std::uint64_t id) {
    for (const std::uint32_t pid_or_tid : {7, 7}) out.fixed(pid_or_tid);
    out.fixed(time.count());
    out.fixed(id);
    out.fixed(std::uint64_t{0});  // the CPU
  }

  void feed(std::uint32_t type, const ByteWriter& body) {
    ByteWriter out;
    out.fixed(perf_abi::Header{type, 0, static_cast<std::uint16_t>(sizeof(perf_abi::Header) + body.data().size())});
    out.bytes(body.data());
    const EventStreams streams{{cycles_id, {event_metric(0)}},
                               {faults_id, {event_metric(1), 97}},
                               {inherited_faults_id, {event_metric(1), 97}}};
    PerfRecord record = parse_perf_record(out.data(), {}, streams).value();
    tracker_.handle(record);
  }

  EventQueue queue_;
  TaskTracker tracker_{queue_, 1ms};
};

TEST_CASE("each sample weighs its own period, and only another of the same event is its duplicate") {
  Ring ring;
  ring.sample(1ms, Ring::time_id, 1'000'000);
  ring.sample(1ms, Ring::cycles_id, 3'000'000);
  ring.sample(1ms, Ring::faults_id, std::nullopt);
  ring.sample(1ms, Ring::inherited_faults_id, std::nullopt);
  ring.sample(2ms, Ring::cycles_id, 800'000);  // the CPU has slowed, and the kernel has shortened the period
  auto weights = ring.weights();
  CHECK(weights[running_time] == std::vector<std::int64_t>{1'000'000});
  CHECK(weights[event_metric(0)] == std::vector<std::int64_t>{3'000'000, 800'000});
  CHECK(weights[event_metric(1)] == std::vector<std::int64_t>{97});
}

TEST_CASE("the events of a throttled interval go to the next sample, and are not taken for missing time") {
  Ring ring;
  ring.sample(1000us, Ring::cycles_id, 1000);
  ring.throttle(perf_abi::record_throttle, 1010us, Ring::cycles_id);
  ring.sample(1010us, Ring::cycles_id, 1000);
  ring.throttle(perf_abi::record_unthrottle, 2010us, Ring::cycles_id);
  ring.sample(2020us, Ring::cycles_id, 1000);
  // At 100 events a microsecond.
  CHECK(ring.weights()[event_metric(0)] == std::vector<std::int64_t>{1000, 1000, 101'000});
  CHECK(ring.tracker().missed_by_throttling(event_metric(0)) == 100'000);
  CHECK_FALSE(ring.tracker().take_was_throttled());

  // The thread sleeps through many ticks.
  ring.throttle(perf_abi::record_throttle, 2030us, Ring::cycles_id);
  ring.throttle(perf_abi::record_unthrottle, 50ms, Ring::cycles_id);
  CHECK(ring.tracker().missed_by_throttling(event_metric(0)) == 100'000);
}

TEST_CASE("under overload, each of a thread's metrics keeps its own total") {
  SampleThinner thinner;
  std::map<MetricId, std::uint32_t> totals;
  for (int turn = 0; turn < 640; ++turn) {
    for (const MetricId metric : {running_time, event_metric(0)})
      totals[metric] += thinner.factor_for(Tid{7}, metric, 1);
  }
  CHECK(totals[running_time] == 640);
  CHECK(totals[event_metric(0)] == 640);
}

}  // namespace
}  // namespace prof::test
