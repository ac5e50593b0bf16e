// Stacks that the kernel's copy cuts.

#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

Arguments with_stacks(const Arguments& words) { return Arguments{"load", workload("libstacks.so")} + words; }

// `./dev bench joining` has the exact shares. These leave room for a machine on which prof is often held up.
TEST_CASE("a stack that the kernel's copy cuts is completed from the live thread", "[alone]") {
  const auto [entry, rounds, reason, expected] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"through_large_array", "10000", "too_deep", ";through_large_array;innermost"},
      {"through_untouched_array", "10000", "untouched_page", ";through_untouched_array;innermost"},
      {"through_signal_stack", "1000", "signal_stack", ";through_signal_stack;raise;"},
  }));
  CAPTURE(entry);
  const Workbench bench;
  bench.record(with_stacks({"use", entry, "parallel", "1", rounds}));
  const auto stacks = bench.folded({"--function", "innermost"});
  const double whole = 1 - share_with(stacks, "[truncated]");
  CHECK(whole > 0.25);
  CHECK(share_with(stacks, ";start_thread;") == Approx(whole));
  CHECK(share_with(stacks, expected) >= whole - 0.01);

  const Json unjoined = bench.report({"--function", "innermost", "--no-join"}).json;
  CHECK(unjoined.at("cut_reasons") == Json{{reason, unjoined.at("truncated_samples")}});
}

void check_no_wrong_caller(const std::map<std::string, double>& stacks) {
  CHECK(share_with(stacks, "first_caller;large_frame;for_second") == 0);
  CHECK(share_with(stacks, "second_caller;large_frame;for_first") == 0);
}

TEST_CASE("a deep frame whose callers take turns quickly stays cut, and the summary says why", "[alone]") {
  const Workbench bench;
  bench.record(with_stacks({"use", "either_caller", "run", "1"}));
  const auto stacks = bench.folded();
  CHECK(share_with(stacks, "[truncated];large_frame") > 0.9);
  check_no_wrong_caller(stacks);
  CHECK_THAT(bench.output({"report", "--view", "summary"}), Contains("larger than its copy; --sampler ptrace"));

  bench.record(with_stacks({"use", "either_caller", "run", "0.5"}), {"--sampler", "ptrace"});
  const Report by_ptrace = bench.report();
  CHECK(by_ptrace.whole_share() > 0.95);
  CHECK_FALSE(by_ptrace.json.at("cut_reasons").contains("too_deep"));
  check_no_wrong_caller(bench.folded());
}

TEST_CASE("a deep frame gets each of its callers in that one's own phase", "[alone]") {
  const Workbench bench;
  bench.record(with_stacks({"use", "first_caller", "rounds", "10000", "use", "second_caller", "rounds", "10000"}));
  const auto stacks = bench.folded();
  CHECK(share_with(stacks, "first_caller;large_frame;for_first") > 0.1);
  CHECK(share_with(stacks, "second_caller;large_frame;for_second") > 0.1);
  check_no_wrong_caller(stacks);
}

TEST_CASE("a stack of 2,000 frames and 400 KB comes out exact, or marked as cut") {
  const Workbench bench;
  bench.record({"load", workload("libstacks.so"), "use", "through_2000_frames", "rounds", "30"});
  std::size_t deepest = 0;
  for (const auto& [stack, periods] : bench.folded({"--module", "stacks"})) {
    if (stack.starts_with("[truncated]")) continue;
    CHECK(stack.starts_with("through_2000_frames"));
    std::size_t depth = 0;
    for (std::size_t at = 0; (at = stack.find(";descend", at + 1)) != std::string::npos;) ++depth;
    deepest = std::max(deepest, depth);
  }
  CHECK(deepest == 2000);
  const Json joined = bench.report().json;
  CHECK(joined.at("joined_samples") > 0);
  CHECK(bench.report({"--no-join"}).json.at("truncated_samples") ==
        joined.at("truncated_samples").get<int>() + joined.at("joined_samples").get<int>());
}

}  // namespace
}  // namespace prof::test
