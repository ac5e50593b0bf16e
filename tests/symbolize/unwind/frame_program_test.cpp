#include "symbolize/unwind/pe32/frame_program.h"

#include "symbolize/code/unwound_code.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

constexpr std::uint64_t esp = 0x1000;

// Each word of the stack holds its own address plus 1. ebp is 16 bytes above esp, and ebx 40.
std::optional<KnownRegisters> caller_by(std::string_view program, std::int32_t pushed = 0) {
  std::string stack;
  for (std::uint32_t word = esp + 1; word < esp + 128; word += sizeof word)
    stack.append(reinterpret_cast<const char*>(&word), sizeof word);
  ThreadSnapshot thread{.stack = stack, .arch = x86_32};
  thread.registers[Register::Rsp] = esp;
  thread.registers[Register::Rbp] = esp + 16;
  thread.registers[Register::Rbx] = esp + 40;
  KnownRegisters registers(thread);
  const std::optional<InferredRule> rule = rule_of_frame_program(program, {.locals = 12, .saved_registers = 8});
  return rule && rule->apply(registers, thread.stack_reader(), pushed) ? std::optional(registers) : std::nullopt;
}

TEST_CASE("each kind of program in frame data leads to the caller") {
  const auto [program, pushed, slot, ebp] = GENERATE(table<std::string, std::int32_t, std::uint64_t, std::uint64_t>({
      {"$T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + = $L $T0 .cbSavedRegs - = ", 8, 20, 17},
      {"$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + = ", 0, 20, 16},
      {"$T0 .raSearch = $eip $T0 ^ = $esp $T0 4 + = $ebp $T0 4 - ^ = ", 8, 28, 25},
      {"$T2 $esp .cbLocals + .cbSavedRegs + = $T0 .raSearchStart = $eip $T0 ^ =$esp $T0 4 + =", 0, 20, 16},
      // These two have realigned the stack.
      {"$T0 $ebx = $eip $T0 4 + ^ = $ebx $T0 ^ = $esp $T0 8 + = $ebp $ebp ^ = ", 0, 44, 17},
      {"$T1 $ebp 4 + = $T0 $T1 8 - 16 @ = $eip $T1 ^ = $esp $T1 4 + = $ebp $T1 4 - ^ = $esi $T0 8 - ^ = ", 0, 20, 17},
  }));
  CAPTURE(program);
  const KnownRegisters caller = caller_by(program, pushed).value();
  CHECK(caller[Register::Rip] == esp + slot + 1);
  CHECK(caller[Register::Rsp] == esp + slot + 4);
  CHECK(caller[Register::Rbp] == esp + ebp);
}

TEST_CASE("a program of frame data that is malformed, or loads no eip, gives no rule") {
  CHECK_FALSE(caller_by(GENERATE("", "=", "$eip ^ ^ + =", "$eip $ebp =", "$eip $other ^ =", "$eip $ebp ^ 4 + =")));
}

TEST_CASE("an .eh_frame is parsed only up to a CIE of a version that would crash LLVM") {
  using namespace std::string_literals;
  const auto common = [](char version) { return "\x08\0\0\0\0\0\0\0"s + version + "\0\0\0"s; };
  CHECK(parsable_part(common(1) + common(3) + common(4) + common(1)) == common(1) + common(3));
}

}  // namespace
}  // namespace prof::test
