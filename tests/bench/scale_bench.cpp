// What recording costs with deep stacks and on many CPUs.

#include <thread>

#include "core/record/event_queue.h"
#include "core/record/perf/stack_lender.h"
#include "core/record/recorder.h"
#include "symbolize/unwind/make_unwinder.h"
#include "tests/bench/measure.h"
#include "tests/support/catch.h"
#include "tests/support/sampled_events.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// A run time varies by more than the overhead. The gaps in the target's own clock do not.
TEST_CASE("gaps") {
  constexpr int enough_for_one_percent = 9;
  const Workbench bench;
  Figures figures("every core busy: points of the target's time lost, beyond perf with no stacks");
  for (int round = 0; round < enough_for_one_percent; ++round) {
    for (const std::string kb : {"16", "60"}) {
      const auto lost = [&](const Arguments& recorder) {
        const Arguments target{workload("gaps"), std::to_string(std::thread::hardware_concurrency()), kb, "1"};
        return std::stod(output_of(recorder + target, bench.path()));
      };
      const double with_perf = lost({"perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "997", "--"});
      figures.add(kb + " KB stacks", "prof", lost(bench.prof({"record", "--"})) - with_perf);
      if (kb == "16")
        figures.add("16 KB stacks", "by ptrace", lost(bench.prof({"record", "--sampler", "ptrace", "--"})) - with_perf);
    }
  }
}

TEST_CASE("joining") {
  const Workbench bench;
  Figures figures("stacks that the kernel's copy cuts, in a run of a second");
  for (int round = 0; round < rounds; ++round) {
    for (const std::string entry :
         {"first_caller", "through_2000_frames", "through_untouched_array", "through_signal_stack"}) {
      const Arguments work =
          entry == "through_2000_frames" ? Arguments{"rounds", "30"} : Arguments{"threads", "1", "1"};
      bench.record(Arguments{"load", workload("libstacks.so"), "use", entry} + work);
      figures.add(entry, "whole, %", 100 * bench.report({"--module", "stacks"}).whole_share());
    }
  }
}

// One thread does the sampler's part and the recorder's in turn, and only the second is timed. The rings together are
// far larger than the caches, as they are on a machine with so many CPUs.
TEST_CASE("replay") {
  constexpr std::size_t cpus = 64;
  constexpr std::size_t samples_a_ring = 128;
  constexpr std::size_t record_size = 64 << 10;
  constexpr std::size_t samples_a_drain = 10;
  Profile profile;
  Recorder recorder(profile, make_unwinder(), {});
  std::vector<Sampled> captured;
  for (const Event& event : events_of({"sh", "-c", "exec \"$0\" 1 16 0.5 >/dev/null", workload("gaps")})) {
    const ThreadSnapshot* snapshot = snapshot_in(event);
    if (snapshot && snapshot->stack.size() > 15 << 10) captured.push_back(std::get<Sampled>(event.what));
    if (std::holds_alternative<CodeMapped>(event.what)) recorder.handle(event);
  }
  REQUIRE(captured.size() > 100);

  const auto rings = std::make_shared<std::string>(cpus * samples_a_ring * record_size, '\0');
  const auto snapshot_at = [&](std::size_t slot) -> const ThreadSnapshot& {
    return *std::get<CapturedStack>(captured[slot % captured.size()].stack).user;
  };
  for (std::size_t slot = 0; slot < cpus * samples_a_ring; ++slot)
    std::ranges::copy(snapshot_at(slot).stack.view(), &(*rings)[slot * record_size]);

  Figures figures("64 CPUs' samples of 16 KB and 45 frames, replayed");
  StackLender lender(rings);
  EventQueue queue;
  std::uint64_t count = 0;
  std::vector<Event> batch;
  for (int round = 0; round < 2 * many_rounds; ++round) {
    const std::size_t helpers = round % 2;
    const std::uint64_t first = count;
    Nanoseconds unwinding{};
    const TimePoint round_start = Clock::now();
    while (count - first < 200'000) {
      for (std::size_t left = cpus * samples_a_drain; left > 0; --left, ++count) {
        const std::size_t slot = count % cpus * samples_a_ring + count / cpus % samples_a_ring;
        const std::string_view bytes(&(*rings)[slot * record_size], snapshot_at(slot).stack.size());
        queue.push({{},
                    Sampled{captured[0].pid, static_cast<Tid>(count % cpus + 1), running_time, 1,
                            CapturedStack{ThreadSnapshot{snapshot_at(slot).registers, lender.lend(count, bytes)}}}});
      }
      const TimePoint start = Clock::now();
      for (std::size_t left = cpus * samples_a_drain; left > 0; --left)
        helpers == 0 ? recorder.handle(*queue.pop(0ms)) : batch.push_back(*queue.pop(0ms));
      recorder.handle(batch, helpers);
      batch.clear();
      unwinding += Clock::now() - start;
      lender.recall_before(0);
    }
    const auto samples = static_cast<double>(count - first);
    const std::string row = helpers == 0 ? "thousand samples a second" : "the same on two threads";
    figures.add(row, "unwinding", samples / to_seconds(unwinding) / 1000);
    figures.add(row, "with queueing", samples / to_seconds(Clock::now() - round_start) / 1000);
    const auto whole = std::ranges::count(profile.samples, CutReason::NotRecorded, &Sample::cut_reason);
    CHECK(static_cast<double>(whole) > 0.99 * samples);
    profile.samples.clear();
  }
}

// Each library is a new file with the same code, of which a few are sampled.
TEST_CASE("churn") {
  const Workbench bench;
  const std::map<std::string, std::string> steps{
      {"processes", "os.waitpid(os.posix_spawn('/bin/true', ['true'], {}), 0)"},
      {"threads", "t = threading.Thread(target=sum, args=[range(30000)]); t.start(); t.join()"},
      {"libraries",
       "f = shutil.copy(sys.argv[2], f'./{n}.so'); _ctypes.dlclose(_ctypes.dlopen(f)); sum(range(100000)); "
       "os.remove(f)"}};
  Figures figures("recorder's peak memory while a host makes new ones without end, MB");
  for (const auto& [kind, step] : steps) {
    const std::string script =
        "import _ctypes, os, shutil, sys, threading, time\n"
        "end, n = time.time() + int(sys.argv[1]), 0\n"
        "while time.time() < end: n += 1; " +
        step;
    for (const std::string seconds : {"10", "40"}) {
      const Arguments host{"/usr/bin/python3", "-c", script, seconds, bench.plugin()};
      figures.add(kind, seconds + " s", measure(bench.prof({"record", "--"}) + host, bench.path()).own_peak_mb);
    }
  }
}

}  // namespace
}  // namespace prof::test
