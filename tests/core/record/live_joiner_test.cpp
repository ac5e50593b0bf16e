#include <cstring>
#include <random>

#include "core/record/recorder.h"
#include "tests/support/catch.h"
#include "tests/support/manual_time.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

// Each function is a letter, and each frame is two words: a local, and its caller's letter. The root's caller is 0.
constexpr std::uint64_t frame_size = 16;
constexpr std::uint64_t stack_base = 1024;
constexpr std::size_t copy_limit = 2 * frame_size;

class LetterUnwinder final : public Unwinder {
 public:
  StackEnd unwind(const AddressSpace& /*space*/, const ThreadSnapshot& thread,
                  std::vector<UnwoundFrame>& frames) override {
    std::uint64_t letter = thread.instruction_pointer();
    for (std::uint64_t sp = thread.stack_pointer(); letter != 0; sp += frame_size) {
      frames.push_back({nullptr, letter, letter, sp != thread.stack_pointer(), sp});
      cut_ = {CutReason::TooDeep, letter, sp};
      const std::optional<std::uint64_t> caller = thread.read(sp + frame_size / 2);
      if (!caller) return StackEnd::Truncated;
      letter = *caller;
    }
    return StackEnd::Root;
  }
  Cut last_cut() const override { return cut_; }
  Module describe(ModuleSource& /*source*/) override { return {}; }

 private:
  Cut cut_;
};

// The script gives the thread's calls, outermost first, at each half millisecond. As on a real stack, the frames that
// it has returned from remain until others take their place.
class ScriptedThread {
 public:
  ScriptedThread(int milliseconds, const std::function<std::string(int)>& script) {
    Recorder recorder(profile_, std::make_unique<LetterUnwinder>(), time_.now(),
                      [&](Tid /*tid*/, std::uint64_t address) { return memory_.substr(address); });
    std::vector<std::string> truth;
    for (int step = 0; step < 2 * milliseconds; ++step) {
      time_.pass(500us);
      const std::string calls = script(step);
      const ThreadSnapshot snapshot = enter(calls);
      if (step % 2 == 0) {
        recorder.handle({time_.now(), Sampled{Pid{1}, Tid{1}, running_time, 1, CapturedStack{snapshot}}});
        truth.push_back(calls);
      } else {
        recorder.read_live_stacks(time_);
      }
    }
    recorder.settle_stacks();

    REQUIRE(profile_.samples.size() == truth.size());
    CHECK(std::ranges::is_sorted(profile_.samples, {}, &Sample::time));
    for (std::size_t index = 0; index < truth.size(); ++index) {
      if (truth[index].size() > 3) tally(profile_.samples[index], truth[index]);
    }
  }

  double exact = 0;
  double wrong = 0;
  double cut = 0;

 private:
  ThreadSnapshot enter(const std::string& calls) {
    std::uint64_t sp = stack_base;
    std::uint64_t caller = 0;
    for (const char letter : calls) {
      sp -= frame_size;
      std::memcpy(&memory_[sp + frame_size / 2], &caller, sizeof caller);
      caller = static_cast<unsigned char>(letter);
    }
    ThreadSnapshot snapshot{.stack = memory_.substr(sp, copy_limit), .copy_end = CopyEnd::Limit};
    snapshot.registers[Register::Rip] = caller;
    snapshot.registers[Register::Rsp] = sp;
    return snapshot;
  }

  void tally(const Sample& sample, const std::string& truth) {
    std::string calls;
    StackId stack = sample.stack;
    for (; !is_root(stack); stack = profile_.stacks[stack].caller)
      calls.insert(0, 1, static_cast<char>(profile_.frames[profile_.stacks[stack].frame].address));
    ++(stack == truncated_root ? cut : calls == truth && sample.joined_after == 3 ? exact : wrong);
  }

  Profile profile_;
  ManualTime time_;
  std::string memory_ = std::string(stack_base, '\0');
};

TEST_CASE("a deep stack that stays the same is joined, also at changing depths") {
  const ScriptedThread thread(1000, [](int step) { return "mabcdefgh" + std::string(step % 3, 'r'); });
  CHECK(thread.wrong == 0);
  CHECK(thread.exact > 980);
}

TEST_CASE("a first or last phase that no look has seen does not get its neighbour's callers") {
  const ScriptedThread thread(1000, [](int step) { return step == 0 || step > 1990 ? "maxyzw" : "mbxyzw"; });
  CHECK(thread.wrong == 0);
  CHECK(thread.exact > 970);
}

TEST_CASE("callers that change slowly are each joined in their own phase") {
  const ScriptedThread thread(3000, [](int step) { return step / 1000 % 2 == 0 ? "maxyzw" : "mbxyzw"; });
  CHECK(thread.wrong == 0);
  CHECK(thread.exact > 0.95 * 3000);
}

TEST_CASE("callers that change quickly are never joined") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::bernoulli_distribution is_first(GENERATE(0.5, 0.8));
  const ScriptedThread thread(3000, [&](int /*step*/) { return is_first(random) ? "maxyzw" : "mbxyzw"; });
  CHECK(thread.cut == 3000);
}

TEST_CASE("the remains of a deep call are not joined to the callers that have taken its place") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::bernoulli_distribution is_deep(GENERATE(0.02, 0.2, 0.5));
  // The shallow stack leaves the deep one's frames as they were, but for who called x.
  const ScriptedThread thread(5000, [&](int /*step*/) { return is_deep(random) ? "maxyzwvu" : "mbq"; });
  CHECK(thread.wrong == 0);
  CHECK(thread.cut > 0);
}

}  // namespace
}  // namespace prof::test
