// Code analysis, held against the CFI of real libraries, and the code that is known by its bytes.

#include "symbolize/debug_info/elf_symbols.h"
#include "symbolize/unwind/cfi/cfi_module.h"
#include "symbolize/unwind/cfi/known_code.h"
#include "symbolize/unwind/inferred/frame_tracer.h"
#include "symbolize/unwind/inferred/likely_starts.h"
#include "tests/support/catch.h"
#include "tests/support/named_source.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

using namespace std::string_view_literals;

struct Tally {
  // A rule that is based on another register than the CFI's cannot be compared with it.
  void add(const std::optional<InferredRule>& rule, const UnwindRule& truth, bool makes_calls) {
    ++all;
    const Register base = truth.needs_rbp() ? Register::Rbp : Register::Rsp;
    if (!rule || rule->return_slot.base != base || rule->return_slot.loads != 0) return;
    const std::int32_t error = static_cast<std::int32_t>(rule->return_slot.offsets[0]) + 8 - truth.cfa.offset;
    right += error == 0 ? 1 : 0;
    // The check of the stack's alignment refuses the others.
    wrong += error != 0 && (error % 16 == 0 || !(makes_calls || rule->passes_call)) ? 1 : 0;
  }

  double all = 0;
  double right = 0;
  double wrong = 0;
};

TEST_CASE("analysis finds the frames that CFI describes, at the instructions of real libraries") {
  const std::string path =
      std::string("/usr/lib/x86_64-linux-gnu/") + GENERATE("libc.so.6", "libstdc++.so.6", "libz.so.1");
  CAPTURE(path);
  need_file(path, "Debian's base system");
  const ElfImage image(path);
  NamedSource source(path);
  CfiModule module(source, {});
  FrameTracer tracer([&](std::uint64_t address, std::size_t size) { return module.read(address, size); });
  const Disassembler disassembler;
  Tally by_return;
  Tally from_start;
  std::vector<SymbolTable::Entry> functions = elf_symbols(image, ElfTable::Dynamic);
  functions.resize(std::min<std::size_t>(functions.size(), 300));
  for (const SymbolTable::Entry& function : functions) {
    const std::string_view code = image.bytes_at(function.start).substr(0, std::min<std::uint64_t>(function.size, 600));
    for (const Instruction& instruction : disassembler.decode_all(code, function.start)) {
      const UnwindRule truth = module.site_at(instruction.address).rule;
      if (truth.kind != UnwindRule::Kind::Step || !truth.is_plain() || truth.needs_rbp() ||
          disassembler.text(instruction).find("nop") != std::string::npos || instruction.bytes == "\x66\x90")
        continue;
      by_return.add(tracer.rule_by_return(instruction.address), truth, false);
      from_start.add(tracer.rule_from_start(function.start, instruction.address, false), truth, false);
    }
  }
  for (const Tally& tally : {by_return, from_start}) {
    CAPTURE(tally.all, tally.right, tally.wrong);
    CHECK(tally.all > 2000);
    CHECK(tally.right / tally.all > 0.85);
    CHECK(tally.wrong / tally.all < 0.01);
  }
}

TEST_CASE("a function that no nearby code refers to is found by its aligned endbr64") {
  std::string code(0x100, '\x90');
  for (const std::size_t at : {0x40, 0x57}) code.replace(at, 4, "\xf3\x0f\x1e\xfa");
  const auto read = [&](std::uint64_t address, std::size_t size) {
    return address < code.size() ? code.substr(address, size) : "";
  };
  CHECK(LikelyStarts(read, {}).up_to(0x60) == std::vector<std::uint64_t>{0x40});
}

TEST_CASE("a PLT stub's pushes are counted in the layouts of lld and mold") {
  const auto pushes = [](std::string_view header, std::string_view stub, std::uint64_t offset) {
    return plt_rule(header, stub, offset).cfa.offset / 8 - 1;
  };
  constexpr auto header = "\xff\x35....\xff\x25........"sv;  // push [got]; jmp [got]
  constexpr auto stub = "\xff\x25....\x68....\xe9...."sv;    // jmp [got]; push number; jmp header
  CHECK(pushes(header, header, 0) == 1);
  CHECK(pushes(header, header, 6) == 2);
  CHECK(pushes(header, stub, 16 + 6) == 0);
  CHECK(pushes(header, stub, 16 + 11) == 1);
  constexpr auto mold_header =
      "\xf3\x0f\x1e\xfa\x41\x53\xff\x35....\xff\x25.."sv;                   // endbr64; push r11; push [got]; jmp
  constexpr auto mold_stub = "\xf3\x0f\x1e\xfa\x41\xbb....\xff\x25...."sv;  // endbr64; mov r11d, number; jmp
  CHECK(pushes(mold_header, mold_header, 4) == 0);
  CHECK(pushes(mold_header, mold_header, 6) == 1);
  CHECK(pushes(mold_header, mold_header, 12) == 2);
  CHECK(pushes(mold_header, mold_stub, 32 + 10) == 0);
}

}  // namespace
}  // namespace prof::test
