// The routines that run in a target, here run in the test's own process.

#include <array>
#include <thread>

#include "core/calls/patching/local_stubs.h"
#include "core/calls/patching/mailbox.h"
#include "core/calls/patching/probe_writer.h"
#include "platform/probe_tools.h"
#include "tests/support/catch.h"
#include "tests/support/machine_code.h"

namespace prof::test {
namespace {

constexpr std::uint32_t f = 0;
constexpr std::uint32_t g = 1;
constexpr std::uint32_t entry_of(std::uint32_t function) { return 0x1000 + function; }

// One stub, which is written step by step and then called.
struct Script {
  Hook hook;
  TickClock clock;
  std::unique_ptr<OwnCode> code = platform::make_own_code();
  stubs::Settings settings = basic_settings(clock, code->thread_id_place());
  std::optional<LocalStubs> linked;

  void add(const std::string& listing) { hook.stub += from_hex(listing); }
  void begin(std::uint32_t function) { add_probe(hook, stubs::BeginCall, function, entry_of(function)); }
  void end(std::uint32_t function) { add_probe(hook, stubs::EndCall, 0, entry_of(function)); }
  void jump(std::uint32_t from, std::uint32_t target) { add_probe(hook, stubs::TailJump, target, entry_of(from)); }
  // As a call and a return change the stack.
  void go_deeper() { add("68 00 50 00 00"); }
  void come_back() { add("48 8d 64 24 08"); }
  // A loop of that many turns, each of which takes a cycle or more.
  void spin(std::uint32_t turns) {
    add_push(hook, turns);
    add("58 ff c8 75 fc");  // pop rax; again: dec eax; jnz again
  }

  void link() {
    add("c3");
    linked.emplace(*code, std::span(&hook, 1), CallTables::Shape{2, true}, settings);
  }
  std::vector<SiteReading> take() { return linked->tables().take(clock, {}, 0); }
  std::vector<SiteReading> run() {
    link();
    linked->call(0);
    return take();
  }
};

std::uint64_t timed_calls(const SiteReading& reading) {
  std::uint64_t calls = 0;
  for (const auto& [shortest, count] : reading.latency.value_or(Latency{}).buckets) calls += count;
  return calls;
}

TEST_CASE_METHOD(Script, "a probe leaves every register, the flags and the red zone as they were") {
  const stubs::Routine routine = static_cast<stubs::Routine>(GENERATE(range(0, stubs::ResumesThread + 1)));
  const std::uint32_t flags = GENERATE(0, 0x8d5);  // none of the arithmetic ones, and all
  CAPTURE(routine, flags);
  const auto shared = std::make_unique<stubs::Mailbox>();
  const Mailbox mailbox(reinterpret_cast<char*>(shared.get()));
  mailbox.close();
  settings.mailbox = reinterpret_cast<std::uint64_t>(shared.get());

  // rax, rcx, rdx, rbx, rbp, rsi, rdi and r8 to r15
  const std::array<std::string, 15> pushes{"50",    "51",    "52",    "53",    "55",    "56",    "57",   "41 50",
                                           "41 51", "41 52", "41 53", "41 54", "41 55", "41 56", "41 57"};
  const auto push = [&](std::size_t index) { add(pushes[index]); };
  const auto pop = [&](std::size_t index) {
    push(index);
    hook.stub.back() += 8;
  };
  std::array<std::uint64_t, 17> found{};
  const auto store_top = [&](std::size_t index) {
    add("58 48 a3");  // pop rax; mov [ADDRESS], rax
    const auto address = reinterpret_cast<std::uint64_t>(&found.at(index));
    hook.stub.append(reinterpret_cast<const char*>(&address), sizeof address);
  };

  for (std::size_t index = 0; index < pushes.size(); ++index) push(index);
  add_push(hook, flags);
  add("9d");  // popf
  for (std::uint32_t index = 0; index < pushes.size(); ++index) {
    add_push(hook, 1000 + index);
    pop(index);
  }
  add("48 c7 44 24 80 4d 00 00 00");  // mov qword ptr [rsp - 128], 77
  add_probe(hook, stubs::BeginCall, 1, 1);
  for (int time = 0; time < 2; ++time) add_probe(hook, routine, 1, 1);  // the first must make a cell
  add("ff 74 24 80 9c");                                                // push qword ptr [rsp - 128]; pushf
  for (std::size_t index = pushes.size(); index-- > 0;) push(index);
  for (std::size_t index = 0; index < found.size(); ++index) store_top(index);
  for (std::size_t index = pushes.size(); index-- > 0;) pop(index);
  run();

  for (std::size_t index = 0; index < pushes.size(); ++index) CHECK(found[index] == 1000 + index);
  CHECK((found[15] & 0x8d5) == flags);
  CHECK(found[16] == 77);
}

TEST_CASE_METHOD(Script, "threads that call one function at once lose no count and no timing") {
  begin(f);
  end(f);
  link();
  constexpr int calls = 50'000;
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int count = 0; count < calls; ++count) linked->call(0);
    });
  }
  for (std::jthread& thread : threads) thread.join();
  const SiteReading reading = take().at(f);
  CHECK(reading.calls == 4 * calls);
  CHECK(timed_calls(reading) == 4 * calls);
  CHECK(reading.other_callers.size() == 1);
}

TEST_CASE_METHOD(Script, "counts stay exact when there are more callers than cells") {
  constexpr std::uint64_t callers = 100'000;
  add_push(hook, callers + 0x10000);
  const std::size_t again = hook.stub.size();
  add_probe(hook, stubs::CountCall, f);     // the loop's counter stands for the return address
  add("ff 0c 24 81 3c 24 00 00 01 00 75");  // dec dword ptr [rsp]; cmp dword ptr [rsp], 0x10000; jne
  hook.stub += static_cast<char>(again - hook.stub.size() - 1);
  come_back();
  const SiteReading reading = run().at(f);
  CHECK(reading.calls == callers);
  CHECK(reading.other_callers.size() < callers);
}

TEST_CASE_METHOD(Script, "a slow call is reported with its time, which its bucket and prof's clock agree with") {
  begin(f);
  spin(1'000'000);
  end(f);
  link();
  const TimePoint before = Clock::now();
  linked->call(0);
  const TimePoint after = Clock::now();
  const Latency latency = take().at(f).latency.value();
  REQUIRE(latency.slowest.size() == 1);
  const TimedCall call = latency.slowest.front();
  CHECK(call.duration_ns > 100'000);
  CHECK(call.duration_ns == latency.longest_ns);
  CHECK(call.duration_ns - latency.buckets.begin()->first <= call.duration_ns / 32);
  CHECK(static_cast<double>(call.length.count()) == Approx(call.duration_ns).epsilon(0.01));
  const std::chrono::microseconds slack(20);
  CHECK(TimePoint(call.start) > before - slack);
  CHECK(TimePoint(call.start + call.length) < after + slack);
}

TEST_CASE_METHOD(Script, "a tail jump does not end a call, and the return of what it leads to ends both") {
  const bool is_callee_timed = GENERATE(false, true);
  begin(f);
  jump(f, entry_of(g));
  if (is_callee_timed) begin(g);
  spin(1'000'000);
  end(g);
  const std::vector<SiteReading> readings = run();
  CHECK(readings[f].latency.value().longest_ns > 100'000);
  CHECK(timed_calls(readings[f]) == 1);
  CHECK(timed_calls(readings[g]) == (is_callee_timed ? 1 : 0));
}

TEST_CASE_METHOD(Script, "a call whose end was not seen is not ended by a later one from the same place") {
  const bool is_later_call_timed = GENERATE(false, true);
  begin(f);
  SECTION("it left by an exception") {}
  SECTION("it jumped to another module") { jump(f, 0); }
  SECTION("it jumped to a function with no probes") { jump(f, 0x2000); }
  if (is_later_call_timed) begin(g);
  end(g);
  CHECK(timed_calls(run().at(f)) == 0);
}

TEST_CASE_METHOD(Script, "a call is timed although an exception has left those inside it") {
  begin(f);
  go_deeper();
  begin(g);
  come_back();
  end(f);
  const std::vector<SiteReading> readings = run();
  CHECK(timed_calls(readings[f]) == 1);
  CHECK(readings[g].calls == 1);
  CHECK(timed_calls(readings[g]) == 0);
}

TEST_CASE_METHOD(Script, "the probes inside a call are taken off its time") {
  settings.probe_cost_ticks = static_cast<std::uint64_t>(1e9 / clock.ns_per_tick());
  begin(f);
  go_deeper();
  begin(g);
  end(g);
  come_back();
  end(f);
  const std::vector<SiteReading> readings = run();
  CHECK(static_cast<double>(readings[f].latency.value().inner_probes_ns) == Approx(2e9).epsilon(0.001));
  CHECK(readings[g].latency.value().inner_probes_ns == 0);
}

TEST_CASE_METHOD(Script, "calls that are nested too deeply are counted, and so are their dropped timings") {
  constexpr int depth = stubs::MostOpenCalls + 10;
  for (int level = 0; level < depth; ++level) {
    go_deeper();
    begin(f);
  }
  for (int level = 0; level < depth; ++level) {
    end(f);
    come_back();
  }
  const SiteReading reading = run().at(f);
  CHECK(reading.calls == depth);
  CHECK(reading.dropped_timings == 10);
  CHECK(timed_calls(reading) == stubs::MostOpenCalls);
}

}  // namespace
}  // namespace prof::test
