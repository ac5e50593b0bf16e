#include "symbolize/unwind/generated/generated_stepper.h"

#include "core/record/generated_code.h"
#include "symbolize/unwind/past_image_stepper.h"
#include "symbolize/unwind/stack_walker.h"
#include "tests/support/catch.h"
#include "tests/support/fake_memory.h"
#include "tests/support/manual_time.h"
#include "tests/support/named_source.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

constexpr std::uint64_t code = FakeMemory::start + 0x1000;
constexpr std::uint64_t list = FakeMemory::start;
constexpr std::uint64_t stack = 0x7000;
// In the program, a frame at the first is its thread's first, and one at the second leads nowhere. The third is like
// the first, but follows a call to the program's own code.
constexpr std::uint64_t in_main = 0x40'0010;
constexpr std::uint64_t dead_end = 0x40'0020;
constexpr std::uint64_t after_own_call = 0x40'0030;

class ProgramStepper final : public FrameStepper {
 public:
  Step step(Walk& walk, UnwoundFrame& /*frame*/) override {
    return walk.registers().ip == dead_end ? Step::Failed : Step::Root;
  }
  std::uint64_t load_bias(const Mapping& /*mapping*/) const override { return 0; }
  ReturnEvidence judge_return_address(std::uint64_t /*address*/) override { return ReturnEvidence::FollowsCall; }
  bool follows_own_call(std::uint64_t address) override { return address == after_own_call; }
};

struct FakeCode final : GeneratedCode {
  bool read(std::uint64_t address, std::span<char> bytes) override { return memory.read(address, bytes); }
  bool is_generated(std::uint64_t address) override { return address - code < 0x1000; }
  std::optional<std::uint64_t> function_table_list() override { return list; }
  std::unique_ptr<HelperProcess> start_helper(const std::string& /*command*/,
                                              const std::vector<std::string>& /*arguments*/) override {
    throw Error("it has no runtime");
  }
  void close() override {}

  FakeMemory memory;
};

// Its one generated function is: sub rsp, 40; call rcx; nop; add rsp, 40; ret.
class JitProcess {
 public:
  explicit JitProcess(const std::string& program = "host.exe") {
    space_.map({0x40'0000, 0x40'1000, 0, std::make_shared<NamedSource>(program)});
    space_.set_generated_code(process_);
    memory().put(code, "\x48\x83\xec\x28\xff\xd1\x90\x48\x83\xc4\x28\xc3");
    memory().set(list, list);
  }

  FakeMemory& memory() { return process_->memory; }

  void register_table() {
    constexpr std::uint64_t table = list + 0x100;
    memory().put(code + 64, "\1\4\1\0\4\x42\0\0"sv);
    memory().put(code + 128, "\0\0\0\0\x0c\0\0\0\x40\0\0\0"sv);
    memory().set(list, table);
    memory().set<std::array<std::uint64_t, 11>>(
        table, {list, list, code + 128, 0, code, code + 12, code, 0, 0, 0, 1ULL << 32});
  }

  // The generated frame's name, and its caller's address if the stack is whole.
  std::pair<std::string, std::uint64_t> unwind(std::uint64_t offset, const std::vector<std::uint64_t>& words) {
    ThreadSnapshot thread{.stack = {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]}};
    thread.registers[Register::Rip] = code + offset;
    thread.registers[Register::Rsp] = stack;
    walker.set_sample_time(time.now());
    std::vector<UnwoundFrame> frames;
    const StackEnd end = walker.unwind(space_, thread, frames);
    return {frames.front().named ? frames.front().named->frame.function : "",
            end == StackEnd::Root ? frames.back().address : 0};
  }

  ManualTime time;

 private:
  std::shared_ptr<FakeCode> process_ = std::make_shared<FakeCode>();
  AddressSpace space_;

 public:
  StackWalker walker{{.openers = {generated_code_opener({}, time),
                                  [](ModuleSource&) { return OpenedModule{{}, std::make_unique<ProgramStepper>()}; }},
                      .fallback = std::make_unique<PastImageStepper>()}};
};

using Result = std::pair<std::string, std::uint64_t>;

TEST_CASE("generated code is unwound by its registered table, in its prolog, body and epilog") {
  JitProcess process;
  process.register_table();
  CHECK(process.unwind(0, {in_main}) == Result{"[jit]", in_main});
  CHECK(process.unwind(6, {0, dead_end, 0, dead_end, 0, in_main}) == Result{"[jit]", in_main});
  CHECK(process.unwind(11, {in_main}) == Result{"[jit]", in_main});
}

TEST_CASE("a table is not used for other code that has taken its function's place") {
  JitProcess process;
  process.register_table();
  REQUIRE(process.unwind(6, {0, 0, 0, 0, 0, in_main}).first == "[jit]");
  process.memory().put(code, "\x48\x83\xec\x18");
  process.memory().set(list, list);
  process.time.pass(1s);
  CHECK(process.unwind(6, {0, 0, 0, in_main, 0, dead_end}) == Result{"[jit] [caller inferred]", in_main});
}

TEST_CASE("a scan passes over words that cannot be generated code's return address, and says that it guessed") {
  JitProcess process;
  CHECK(process.unwind(6, {0, dead_end, in_main + 1, after_own_call, 0, in_main}) ==
        Result{"[jit] [caller inferred]", in_main});
  CHECK(process.unwind(6, {0, dead_end, 0, after_own_call}) == Result{"[jit]", 0});
  CHECK(process.unwind(0x2000, {in_main}) == Result{"", 0});
}

TEST_CASE("one note names the runtime whose code has no names") {
  JitProcess process("C:\\node\\NODE.EXE");
  for (int sample = 0; sample < 100; ++sample) process.unwind(0, {in_main});
  const std::vector<std::string> notes = process.walker.take_caveats();
  REQUIRE(notes.size() == 1);
  CHECK_THAT(notes.front(), Contains("Node.js") && Contains("--cpu-prof"));
}

}  // namespace
}  // namespace prof::test
