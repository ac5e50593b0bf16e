// Where the hooks of timed calls go.

#include "symbolize/code/landing_pads.h"
#include "symbolize/code/module_code.h"
#include "tests/support/catch.h"
#include "tests/symbolize/code/made_up_library.h"

namespace prof::test {
namespace {

// Each hook as "OFFSET+SIZE", with the size of what is written, and ">OFFSET" for a short jump's island.
std::string hooks_of(const Library& library, std::vector<std::string> functions = {}) {
  std::string text;
  for (const Hook& hook : library.plan({ProbeTechnique::Patch, true, std::move(functions)}).hooks) {
    text += fmt::format("{}{:x}+{}", text.empty() ? "" : " ", hook.address - code_start, hook.written_size);
    if (hook.island) text += fmt::format(">{:x}", *hook.island - code_start);
  }
  return text;
}

// Five bytes that do nothing to the stack: mov eax, 1.
const std::string five = "b8 01 00 00 00 ";

TEST_CASE("a return is hooked with its padding, or else with the instructions before it") {
  CHECK(hooks_of({{"f", five + five + "c3"}}) == "0+5 a+5");
  CHECK(hooks_of({{"f", five + five + five + "c3"}}) == "0+5 a+5");
  // xor eax, eax; inc eax; ret: all in the entry's hook
  CHECK(hooks_of({{"f", "31 c0 ff c0 c3"}}) == "0+5");
  // The ret has no room of its own, so the entry's stub runs it too.
  CHECK(hooks_of({{"f", five + "c3 55"}}) == "0+5");
}

TEST_CASE("no hook covers a return address, a branch's target or a place that data points to") {
  // call; pop rbx; ret; data; and then the padding from 0x20
  const std::string tail = "5b c3 55 55 55 55 e9 00 01 00 00";
  const std::string head = five + "74 0e 31 c0 90 ";
  CHECK(hooks_of({{"f", head + "e8 00 01 00 00 " + tail}}) == "0+5 f+2>1b 15+5 1b+5");

  Library pointed_to{{"f", head + five + tail}};
  CHECK(hooks_of(pointed_to) == "0+5 a+5 15+5");
  pointed_to.data = from_hex("0f 10 00 00 00 00 00 00");
  CHECK(hooks_of(pointed_to) == "0+5 f+2>1b 15+5 1b+5");
}

TEST_CASE("a jump that follows data is seen, and bytes that are in two instructions stay as they are") {
  // A jump over one byte, which hides the next jump from a sweep. That one leads to g's second instruction.
  CHECK(hooks_of({{"f", five + "eb 01 b8 eb 37 90 90"}, {"g", "53 " + five + "5b c3"}}, {"g"}).empty());
  // je into the middle of a mov, whose constant is a ret with room after it
  CHECK(hooks_of({{"f", five + "74 01 b8 c3 cc cc cc 0f 0b"}}) == "0+5");
}

TEST_CASE("where there is no padding, as without optimisation, other code is moved to make room for an island") {
  // call; pop rbp; ret; the next function
  CHECK(hooks_of({{"f", five + five + five + "e8 00 01 00 00 5d c3 55"}}) == "0+5 5+10 14+2>a");
}

TEST_CASE("a return of one byte that is a branch's target is probed on each way into it") {
  // test edi, edi; nop; nop; nop; je long to the ret; mov; ret; data
  const Library library{{"f", "85 ff 90 90 90 0f 84 05 00 00 00 " + five + "c3 55"}};
  CHECK(hooks_of(library) == "0+5 5+5 b+5");
  for (const std::size_t index : {1, 2})
    CHECK(library.plan({ProbeTechnique::Patch, true}).hooks.at(index).stub.find('\xc3') != std::string::npos);
}

TEST_CASE("the functions that a timed one jumps to have their exits hooked, and not their entries") {
  const Library library{{"f", five + "e9 36 00 00 00"}, {"g", five + five + "c3"}, {"h", five + five + "c3"}};
  CHECK(hooks_of(library, {"f"}) == "0+5 5+5 4a+5");
}

TEST_CASE("nothing is moved into an exit's hook where a jump's table may have been missed") {
  // je over; jmp rcx; a case that no table shows; over: xor eax, eax, twice; nop; ret at the end of a line
  CHECK(hooks_of({{"f", five + "74 03 ff e1 c3 31 c0 31 c0 90 c3"}}) == "0+5");
  CHECK(hooks_of({{"f", five + "74 03 90 90 90 31 c0 31 c0 90 c3"}}) == "0+5 a+5");
}

TEST_CASE("on Windows only an epilog is moved, and a jump that a return address leads to is not taken for its end") {
  const auto hooks_in_dll = [](const std::string& listing) {
    Library library{{"f", listing}};
    library.base = 0x180000000;
    return hooks_of(library);
  };
  // push rbx; sub rsp, 32; then a call or a mov; add rsp, 32; pop rbx; ret
  CHECK(hooks_in_dll("53 48 83 ec 20 e8 00 01 00 00 48 83 c4 20 5b c3") == "0+5 a+6");
  CHECK(hooks_in_dll("53 48 83 ec 20 " + five + "48 83 c4 20 5b c3") == "0+5 a+5");
  // With only a pop for an epilog, the load before it stays, as it might fault in a __try block.
  CHECK(hooks_in_dll("53 90 90 90 90 90 90 90 90 8b 81 00 01 00 00 5b c3 55") == "0+5");
}

TEST_CASE("MSVC's cases are followed through the table that an instruction names") {
  // mov; mov ecx, [rdx + rax * 4 + 0x1020]; jmp rcx; two cases, the second at 0x14; padding; the table
  Library library{{"f", five + "8b 8c 82 20 10 00 00 ff e1 " + five + "c3 " + five +
                            "c3 cc cc cc cc cc cc 0e 10 00 00 14 10 00 00"}};
  library.base = 0x180000000;
  CHECK(hooks_of(library) == "0+5 e+5 19+5");
}

TEST_CASE("of the code that only unwind tables show, what is called is a function and what is branched to is a part") {
  // f: call 0x1040; jne 0x1080; ret
  Library library{{"f", "e8 3b 00 00 00 75 79 c3"}, {"", five + "c3"}, {"", five + "c3"}, {"", five + "c3"}};
  const Symbol f = *library.symbols.symbols.begin();
  library.symbols = {};
  library.symbols.symbols.add(f);
  const ModuleCode code(library, library.symbols,
                        {{{0x1000, 0x1008}}, {{0x1040, 0x1046}}, {{0x1080, 0x1086}}, {{0x10c0, 0x10c6}}}, "libdsp.so");
  REQUIRE(code.symbols().size() == 2);
  CHECK(code.symbols()[1]->name == "libdsp.so+0x1040");
  CHECK(code.code_of(f).parts == std::vector<AddressRange>{{0x1000, 0x1008}, {0x1080, 0x1086}});
}

TEST_CASE("landing pads are read from the LSDA, and are both code and a way in") {
  // No base, no types, ULEB128 records: a call with no pad, and one whose pad is at 6.
  const std::vector<std::uint64_t> pads = landing_pads(from_hex("ff ff 01 08 00 02 00 00 02 03 06 00"), 0x5000, 0x1000);
  REQUIRE(pads == std::vector<std::uint64_t>{0x1006});
  CHECK(landing_pads(from_hex("ff ff 01 7f 00 02"), 0x5000, 0x1000).empty());

  const Library library{{"f", five + "c3 90 c3"}};
  const ModuleCode code(library, library.symbols, {{.range = {0x1000, 0x1008}, .landing_pads = pads}});
  CHECK(code.code_of(*code.symbols().front()).instructions.size() == 4);
  CHECK(code.refers_to({0x1006, 0x1007}));
}

}  // namespace
}  // namespace prof::test
