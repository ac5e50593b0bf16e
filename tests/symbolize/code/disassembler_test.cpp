#include "symbolize/code/disassembler.h"

#include "symbolize/code/frame_size.h"
#include "tests/support/catch.h"
#include "tests/support/machine_code.h"

namespace prof::test {
namespace {

// The disassembler knows opcodes by LLVM's names for them, which a new version of LLVM can change without an error.
TEST_CASE("every encoding of an operation is recognised") {
  using enum Instruction::Operation;
  const std::vector<std::pair<Instruction::Operation, std::vector<std::string>>> encodings{
      {Nop, {"90"}},
      {EndBranch, {"f3 0f 1e fa"}},
      {Push, {"53", "41 54", "40 53"}},
      {Pop, {"5b", "41 5c"}},
      {Leave, {"c9"}},
      {Move, {"48 89 e5", "48 8b ec"}},
      {Add, {"48 83 c4 08", "48 81 c4 00 01 00 00"}},
      {Subtract, {"48 83 ec 08", "48 81 ec 00 01 00 00", "48 29 c4", "48 2b e0"}},
      {And, {"48 83 e4 f0", "48 81 e4 00 ff ff ff"}},
      {MoveAbsolute, {"48 b8 1 2 3 4 5 6 7 8"}},
      {MoveAbsolute, {"a0 1 2 3 4 5 6 7 8", "66 a1 1 2 3 4 5 6 7 8", "a1 1 2 3 4 5 6 7 8", "48 a1 1 2 3 4 5 6 7 8"}},
      {MoveAbsolute, {"a2 1 2 3 4 5 6 7 8", "66 a3 1 2 3 4 5 6 7 8", "a3 1 2 3 4 5 6 7 8", "48 a3 1 2 3 4 5 6 7 8"}},
      {JumpIf, {"74 00", "0f 84 00 00 00 00"}},
      {JumpOnCount, {"e0 00", "e1 00", "e2 00", "e3 00", "67 e3 00"}},
      {CallIndirect, {"ff d0", "ff 10", "3e ff d0", "3e ff 10"}},
      {Trap, {"cc", "0f 0b", "f4"}},
      {Other, {"89 e5", "6a 50", "b8 01 00 00 00", "0f 1f 00"}},
  };
  const Disassembler disassembler;
  for (const auto& [operation, listings] : encodings) {
    for (const std::string& listing : listings) {
      CAPTURE(listing);
      const std::string bytes = from_hex(listing);
      const Instruction instruction = disassembler.decode(bytes, 0).value_or(Instruction{});
      CHECK(instruction.bytes.size() == bytes.size());
      CHECK(instruction.operation == operation);
    }
  }
}

TEST_CASE("a lock prefix is part of the instruction that follows it") {
  const Disassembler disassembler;
  const std::string bytes = from_hex("f0 ff 07 c3");
  const std::vector<Instruction> code = disassembler.decode_all(bytes, 0);
  REQUIRE(code.size() == 2);
  CHECK(disassembler.text(code[0]) == "lock inc dword ptr [rdi]");
  CHECK(disassembler.decode_all(from_hex("66 66 66"), 0).empty());
}

TEST_CASE("a frame's size is the same in either encoding of its prolog") {
  const Disassembler disassembler;
  const auto size_after = [&](const std::string& listing) {
    return frame_size(disassembler, from_hex("55 48 8b ec " + listing),
                      Instruction::Register::Rbp);  // push rbp; mov rbp, rsp
  };
  CHECK(size_after("48 81 ec 80 00 00 00") == FrameSize{128, 128});   // sub rsp, 128
  CHECK(size_after("48 83 c4 80") == FrameSize{128, 128});            // add rsp, -128
  CHECK(size_after("53 48 83 e8 08") == FrameSize{8, 8});             // push rbx; sub rax, 8
  CHECK(size_after("53 74 04 48 89 ec c3 50") == FrameSize{8, 8});    // push rbx; je; an early epilog; push rax
  CHECK(size_after("48 83 e4 e0 48 83 ec 20") == FrameSize{32, 56});  // and rsp, -32; sub rsp, 32
  CHECK_FALSE(size_after("48 2b e0"));                                // sub rsp, rax
  CHECK_FALSE(size_after("4c 89 e4"));                                // mov rsp, r12
}

}  // namespace
}  // namespace prof::test
