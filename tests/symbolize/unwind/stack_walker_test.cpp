#include "symbolize/unwind/stack_walker.h"

#include "symbolize/unwind/frame_pointer_stepper.h"
#include "symbolize/unwind/walk.h"
#include "tests/support/catch.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

// i386's numbers. Its instruction pointer is where x86-64 has r8, so a walker that assumed x86-64 would read 0.
constexpr Arch four_byte_arch{.word_size = 4,
                              .stack_alignment = 16,
                              .register_count = 9,
                              .instruction_pointer = Register{8},
                              .stack_pointer = Register{4},
                              .frame_pointer = Register{5}};
// The same, with every role in a register that x86-64 does not use for it.
constexpr Arch renumbered_arch{4, 16, 3, Register{0}, Register{1}, Register{2}};

constexpr std::uint32_t generated = 0x1000;  // code in no file
constexpr std::uint32_t program = 0x8000;

// Stands for a module with tables: every frame in it is its thread's first, and every address in it follows a call.
class RootStepper final : public FrameStepper {
 public:
  Step step(Walk& /*walk*/, UnwoundFrame& /*frame*/) override { return Step::Root; }
  ReturnEvidence judge_return_address(std::uint64_t /*address*/) override { return ReturnEvidence::FollowsCall; }
};

// Leads back to the frame that it was asked about.
class StuckStepper final : public FrameStepper {
 public:
  Step step(Walk& walk, UnwoundFrame& /*frame*/) override {
    walk.move_to(walk.registers());
    return Step::ToCaller;
  }
};

template <class Stepper>
ModuleOpener opener_of(const std::string& path, int& times_opened) {
  return [path, &times_opened](ModuleSource& source) -> std::optional<OpenedModule> {
    if (source.path() != path) return std::nullopt;
    ++times_opened;
    return OpenedModule{{ElfOrigin{.build_id = "ab"}, path}, std::make_unique<Stepper>()};
  };
}

class SmallProcess {
 public:
  explicit SmallProcess(const Arch& arch = four_byte_arch, const std::string& program_path = "program") : arch_(arch) {
    space_.map({generated, generated + 0x1000});
    space_.map({program, program + 0x1000, 0, std::make_shared<LoadedFile>(program_path, "")});
  }

  // The process's address of each frame, and a last 0 if the stack is whole.
  std::vector<std::uint64_t> unwind(std::uint32_t ip, std::uint32_t sp, std::uint32_t fp,
                                    const std::vector<std::uint32_t>& stack) {
    ThreadSnapshot thread{.stack = {reinterpret_cast<const char*>(stack.data()), stack.size() * sizeof stack[0]},
                          .arch = arch_};
    thread.registers[arch_.instruction_pointer] = ip;
    thread.registers[arch_.stack_pointer] = sp;
    thread.registers[arch_.frame_pointer] = fp;
    std::vector<UnwoundFrame> frames;
    const StackEnd end = walker_.unwind(space_, thread, frames);
    std::vector<std::uint64_t> addresses;
    addresses.reserve(frames.size() + 1);
    for (const UnwoundFrame& frame : frames) addresses.push_back(frame.address + (frame.source ? program : 0));
    if (end == StackEnd::Root) addresses.push_back(0);
    return addresses;
  }

  Module describe_program() { return walker_.describe(*space_.find(program)->source); }
  int times_opened() const { return times_opened_; }

 private:
  Arch arch_;
  AddressSpace space_;
  int times_opened_ = 0;
  StackWalker walker_{
      {{opener_of<RootStepper>("program", times_opened_), opener_of<StuckStepper>("stuck", times_opened_)},
       std::make_unique<FramePointerStepper>(),
       ElfOrigin{}}};
};

using Addresses = std::vector<std::uint64_t>;

TEST_CASE("frame pointers are followed in words of four bytes, in the registers that the Arch names") {
  SmallProcess process(GENERATE(four_byte_arch, renumbered_arch));
  // Neither saved frame pointer is at a multiple of eight, and the last return address is the copy's last word.
  const std::vector<std::uint32_t> stack{7, /* 0x7004 */ 0x7014, generated + 0x20, 7,
                                         7, /* 0x7014 */ 0,      program + 0x30};
  CHECK(process.unwind(generated + 0x10, 0x7000, 0x7004, stack) ==
        Addresses{generated + 0x10, generated + 0x20, program + 0x30, 0});
}

TEST_CASE("with words of four bytes, a function that has not set up its frame yet does not lose its caller") {
  SmallProcess process(GENERATE(four_byte_arch, renumbered_arch));
  constexpr std::uint32_t callers_fp = 0x7100;
  const Addresses whole{generated, program + 0x30, 0};
  SECTION("at its first instruction") {
    CHECK(process.unwind(generated, 0x700c, callers_fp, {program + 0x30}) == whole);
  }
  SECTION("after it has pushed the frame pointer") {
    CHECK(process.unwind(generated, 0x7008, callers_fp, {callers_fp, program + 0x30}) == whole);
  }
}

TEST_CASE("a chain of frame pointers is truncated where it stops making sense") {
  SmallProcess process;
  const auto unwind = [&](std::uint32_t fp, const std::vector<std::uint32_t>& stack) {
    return process.unwind(generated, 0x7000, fp, stack);
  };
  SECTION("at a return address in no mapping") { CHECK(unwind(0x7000, {0, 0x5000}) == Addresses{generated}); }
  SECTION("at a pointer that is not aligned") { CHECK(unwind(0x7002, {0, 0, program + 1}) == Addresses{generated}); }
  SECTION("at the end of the copy") { CHECK(unwind(0x7004, {0, 0}) == Addresses{generated}); }
  SECTION("at a pointer that leads back") {
    CHECK(unwind(0x7000, {0x7000, generated + 1}) == Addresses{generated, generated + 1});
  }
}

TEST_CASE("a step that does not lead up the stack truncates it") {
  CHECK(SmallProcess(four_byte_arch, "stuck").unwind(program, 0x7000, 0, {}) == Addresses{program});
}

TEST_CASE("a module is opened once, by the opener that knows its kind") {
  SmallProcess process;
  for (int round = 0; round < 2; ++round) CHECK(process.unwind(program, 0x7000, 0, {}) == Addresses{program, 0});
  CHECK(process.describe_program().identity() == "ab");
  CHECK(process.times_opened() == 1);
}

TEST_CASE("a module that no opener knows has no identity, and gets the fallback stepper") {
  SmallProcess process(four_byte_arch, "unreadable");
  CHECK(process.describe_program() == Module{ElfOrigin{}, "unreadable"});
  CHECK(process.unwind(program, 0x7000, 0x7000, {0, generated + 1}) == Addresses{program, generated + 1});
}

}  // namespace
}  // namespace prof::test
