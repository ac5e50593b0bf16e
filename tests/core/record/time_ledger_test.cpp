#include "core/record/time_ledger.h"

#include <fmt/core.h>

#include "tests/support/catch.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

constexpr Pid pid{1};

// "PID TID CAUSE MILLISECONDS", with 0 for an ID that is not known.
Lines read(TimeLedger& ledger, const CpuUsed& used) {
  Lines lines;
  for (const TimeLedger::Unseen& unseen : ledger.read_clocks(used)) {
    lines.push_back(fmt::format("{} {} {} {}", number(unseen.pid.value_or(Pid{})), number(unseen.tid.value_or(Tid{})),
                                number(unseen.cause), unseen.time / 1ms));
  }
  return lines;
}

TEST_CASE("unseen time goes to the narrowest account that shows it") {
  TimeLedger ledger(1ms);
  ledger.add_sample(pid, Tid{1}, 100ms);
  ledger.add_sample(pid, Tid{2}, 50ms);
  const CpuUsed used{.processes = {{pid, {500ms}, {{Tid{1}, 100ms}, {Tid{2}, 150ms}}}}, .other_processes = {70ms}};
  CHECK(read(ledger, used) == Lines{"1 2 0 100", "1 0 1 250", "0 0 2 70"});
  CHECK(ledger.clock().total() == 570ms);
  CHECK(read(ledger, {.is_last = true}).empty());
}

TEST_CASE("the time since the last sample is left to stand until the end") {
  TimeLedger ledger(1ms);
  ledger.add_sample(pid, Tid{1}, 100ms);
  CHECK(read(ledger, {.processes = {{pid, {104ms}, {{Tid{1}, 104ms}}}}}).empty());
  const bool is_sampled_later = GENERATE(false, true);
  if (is_sampled_later) ledger.add_sample(pid, Tid{1}, 4ms);
  CHECK(read(ledger, {.is_last = true}) == (is_sampled_later ? Lines{} : Lines{"1 1 0 4"}));
}

TEST_CASE("causes that are known explain no more than their own time") {
  TimeLedger ledger(1ms);
  ledger.add_lost_samples(30);
  const CpuUsed used{.processes = {{pid, {100ms}, {{Tid{1}, 100ms}}}},
                     .out_of_sight = {{UnseenCause::KernelTime, 50ms}}};
  CHECK(read(ledger, used) == Lines{"1 1 3 50", "1 1 4 30", "1 1 0 20"});
}

TEST_CASE("samples of a child whose clock was never read count against its parent's total for children") {
  TimeLedger ledger(1ms);
  ledger.add_sample(Pid{2}, Tid{2}, 60ms);
  ledger.end_process(Pid{2});
  CHECK(read(ledger, {.other_processes = {100ms}}) == Lines{"0 0 2 40"});
  CHECK_FALSE(ledger.has_account(Pid{2}));
}

TEST_CASE("time that a thinned sample is still to stand for is not also taken for unseen") {
  TimeLedger ledger(1ms);
  ledger.allow_for_weight(32ms);
  ledger.add_sample(pid, Tid{1}, 32ms);
  CHECK(read(ledger, {.processes = {{pid, {92ms}, {{Tid{1}, 92ms}}}}}).empty());
  ledger.add_sample(pid, Tid{1}, 64ms);
  CHECK(read(ledger, {.is_last = true}).empty());
}

TEST_CASE("samples beyond the clocks get a caveat as far as stolen time explains them") {
  const auto note = [](Nanoseconds sampled, Nanoseconds clock, Nanoseconds stolen) {
    TimeLedger ledger(1ms);
    ledger.add_sample(pid, Tid{1}, sampled);
    ledger.read_clocks({.processes = {{pid, {clock}, {{Tid{1}, clock}}}}, .is_last = true});
    return ledger.stolen_time_note(stolen).value_or(Noted{}).text;
  };
  CHECK_THAT(note(339ms, 306ms, 160ms), Contains("up to 0.033 s of the 0.339 s sampled (10%) is steal time"));
  CHECK_THAT(note(1000ms, 300ms, 100ms), Contains("up to 0.100 s"));
  CHECK(note(339ms, 306ms, 0ms).empty());
  CHECK(note(306ms, 339ms, 160ms).empty());
  CHECK(note(1040ms, 1000ms, 160ms).empty());
  CHECK(note(50ms, 40ms, 160ms).empty());
}

}  // namespace
}  // namespace prof::test
