#include "symbolize/code/relocator.h"

#include "core/calls/patching/stub_linker.h"
#include "tests/support/catch.h"
#include "tests/symbolize/code/made_up_library.h"

namespace prof::test {
namespace {

constexpr std::uint64_t module_base = 0x1'8000'0000;
constexpr std::size_t probe_size = 20;  // at the start of an entry's stub

ProbePlan plan_of(const std::string& listing) { return Library{{"f", listing}}.plan({ProbeTechnique::Patch}); }

// The relocated code as it is at the module's base, 0x1000 before the entry. Or else the reason for skipping.
// So a displacement to entry + N, from an instruction that ends at offset E in the result, is 0x1000 + N - E.
std::string relocated(const std::string& listing) {
  const ProbePlan plan = plan_of(listing);
  if (const auto* skipped = std::get_if<SkippedSite>(&plan.sites.at(0).probe)) return skipped->reason;
  const std::uint64_t offset = link_stubs(plan.hooks, {}, 0).addresses.at(0) + probe_size;
  const std::string block = link_stubs(plan.hooks, {.load_bias = module_base}, module_base - offset).bytes;
  return to_hex(block.substr(offset, plan.hooks[0].stub.size() - probe_size));
}

TEST_CASE("whole instructions that cover five bytes are moved, and are followed by a jump to the next") {
  // push rbp; mov rbp, rsp; sub rsp, 32; ret
  const std::string function = "55 48 89 e5 48 83 ec 20 c3";
  CHECK(relocated(function) == "55 48 89 e5 48 83 ec 20 e9 fb 0f 00 00");
  const Hook site = plan_of(function).hooks.at(0);
  CHECK(to_hex(site.original) == "55 48 89 e5 48 83 ec 20");
  CHECK_FALSE(site.emulates_call);
  // mov eax, 1; ret
  CHECK(relocated("b8 01 00 00 00 c3") == "b8 01 00 00 00 e9 fb 0f 00 00");
}

TEST_CASE("a moved rip-relative operand refers to the same data") {
  // mov rax, [rip + 0x200]
  CHECK(relocated("48 8b 05 00 02 00 00") == "48 8b 05 00 12 00 00 e9 fb 0f 00 00");
  // push rbx; cmp dword ptr [rip - 0x20], 7, whose displacement is not its last field
  CHECK(relocated("53 83 3d e0 ff ff ff 07") == "53 83 3d e0 0f 00 00 07 e9 fb 0f 00 00");
  // lock inc dword ptr [rip + 0x200]
  CHECK(relocated("f0 ff 05 00 02 00 00") == "f0 ff 05 00 12 00 00 e9 fb 0f 00 00");
  // jmp [rip + 0x200]
  CHECK(relocated("ff 25 00 02 00 00") == "ff 25 00 12 00 00");
}

TEST_CASE("a moved branch keeps its condition and its target, and is widened if it was short") {
  for (unsigned condition = 0; condition < 16; ++condition) {
    CAPTURE(condition);
    // test rcx, rcx; jcc entry + 0x15
    CHECK(relocated(fmt::format("48 85 c9 7{:x} 10", condition)) ==
          fmt::format("48 85 c9 0f 8{:x} 0c 10 00 00 e9 f7 0f 00 00", condition));
    // jcc entry + 0x106
    CHECK(relocated(fmt::format("0f 8{:x} 00 01 00 00", condition)) ==
          fmt::format("0f 8{:x} 00 11 00 00 e9 fb 0f 00 00", condition));
  }
  // mov rcx, rdx; jmp entry - 0xb
  CHECK(relocated("48 89 d1 eb f0") == "48 89 d1 e9 ed 0f 00 00");
}

TEST_CASE("a moved call pushes its original return address and jumps") {
  // push 0x80001005; mov dword ptr [rsp + 4], 1
  const auto pushing = [](int size) { return fmt::format("68 0{} 10 00 80 c7 44 24 04 01 00 00 00 ", size); };
  // call entry + 0x105
  CHECK(relocated("e8 00 01 00 00") == pushing(5) + "e9 f3 10 00 00");
  CHECK(plan_of("e8 00 01 00 00").hooks.at(0).emulates_call);
  // call [rip + 0x200]
  CHECK(relocated("ff 15 00 02 00 00") == pushing(6) + "ff 25 f3 11 00 00");
  // mov rax, [rcx]; call [r8 + 16]
  CHECK(relocated("48 8b 01 41 ff 50 10") == "48 8b 01 " + pushing(7) + "41 ff 60 10");
  // mov rax, [rcx]; call rax
  CHECK(relocated("48 8b 01 ff d0") == "48 8b 01 " + pushing(5) + "ff e0");
}

TEST_CASE("instructions that would do something else in a stub are not moved") {
  const auto [what, listing] = GENERATE(table<const char*, const char*>({
      {"a call that returns into the jump", "ff d0 90 90 90 c3"},
      {"a call through the stack", "90 ff 54 24 08"},
      {"a far call", "90 90 90 ff 18"},
      {"jrcxz", "e3 10 90 90 90"},
      {"loop", "90 90 90 e2 10"},
      {"xbegin", "c7 f8 00 01 00 00"},
      {"a system call", "31 c0 0f 05 90"},
      {"an operand that counts from eip", "67 8b 05 00 02 00 00"},
      {"int3", "90 cc 90 90 90"},
      {"ud2", "0f 0b 90 90 90"},
      {"hlt", "f4 90 90 90 90"},
      {"a 64-bit constant", "49 b8 00 20 00 80 01 00 00 00"},
      {"a load from a 64-bit address", "a1 00 20 00 80 01 00 00 00"},
      {"a store to a 64-bit address", "48 a3 00 20 00 80 01 00 00 00"},
      {"a displacement that equals the immediate", "c7 05 00 02 00 00 00 02 00 00"},
  }));
  INFO(what);
  CHECK(relocated(listing) == "its first instructions cannot be moved");
}

TEST_CASE("an instruction whose operand bytes only look like a 64-bit constant's opcode is moved") {
  // imul edi, [rax + 0x100], 3
  CHECK(relocated("69 b8 00 01 00 00 03 00 00 00") == "69 b8 00 01 00 00 03 00 00 00 e9 fb 0f 00 00");
}

TEST_CASE("a 64-bit constant that can be no address is moved") {
  CHECK(relocated("48 b8 15 7c 4a 7f b9 79 37 9e") == "48 b8 15 7c 4a 7f b9 79 37 9e e9 fb 0f 00 00");
}

TEST_CASE("a function of under five bytes is patched only if padding follows it") {
  CHECK(relocated("8d 41 01 c3") == "8d 41 01 c3");  // lea eax, [rcx + 1]; ret
  CHECK(to_hex(plan_of("8d 41 01 c3").hooks.at(0).original) == "8d 41 01 c3 cc");
  CHECK(relocated("8d 41 01 c3 55") == "it is too short to patch");

  // As in glibc's 32-bit _dl_debug_state: none of these nops ends at a multiple of 8, until the last of a cache line.
  std::string straddling = "c3";
  for (int nop = 0; nop < 31; ++nop) straddling += " 66 90";
  CHECK(to_hex(plan_of(straddling).hooks.at(0).original) == "c3 66 90 66 90");
}

}  // namespace
}  // namespace prof::test
