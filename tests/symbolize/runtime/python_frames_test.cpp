#include "symbolize/runtime/python/python_frames.h"

#include "symbolize/runtime/python/line_table.h"
#include "tests/support/catch.h"
#include "tests/support/fake_memory.h"

namespace prof::test {
namespace {

using namespace std::string_view_literals;

TEST_CASE("a Python line table gives each instruction's line, in each of its forms") {
  // From line 10: two units with short columns; one a line on; one with no location; eight 70 lines on, with no
  // columns; one in the long form, 3 lines back.
  constexpr auto table =
      "\x81\x00"
      "\xd8\x04\x09"
      "\xf8"
      "\xef\x4c\x02"
      "\xf0\x07\x00\x01\x01"sv;
  std::vector<std::uint32_t> lines;
  for (const int instruction : {0, 1, 2, 3, 4, 11, 12}) lines.push_back(python_line_at(table, 10, instruction));
  CHECK(lines == std::vector<std::uint32_t>{10, 10, 11, 0, 81, 81, 78});
  CHECK_THROWS_AS(python_line_at(table, 10, 13), Error);
}

// An interpreter in the manner of 3.13, in which one call of the evaluator runs `outer` and then `inner`.
struct SmallPython {
  static constexpr std::uint64_t thread = FakeMemory::start;
  static constexpr std::uint64_t inner = thread + 0x100;
  static constexpr std::uint64_t outer = thread + 0x200;
  static constexpr std::uint64_t entry = thread + 0x300;
  static constexpr std::uint64_t code = thread + 0x400;
  static constexpr std::uint64_t name = thread + 0x500;
  static constexpr std::uint64_t file = thread + 0x600;
  static constexpr std::uint64_t lines = thread + 0x700;

  const PythonRuntime runtime{
      .code_type = 0xc0de,
      .layout = {.minor_version = 13,
                 .frame = {.code = 0, .previous = 8, .instruction = 16, .owner = 24},
                 .code = {.file = 24, .qualified_name = 32, .line_table = 40, .first_line = 48, .bytecode = 64},
                 .object = {.type = 8, .size = 16, .bytes = 32},
                 .string = {.length = 16, .state = 32, .ascii_text = 40, .other_text = 56}}};
  FakeMemory memory;

  SmallPython() {
    const auto set_words = [&](std::uint64_t address, std::initializer_list<std::uint64_t> words) {
      for (const std::uint64_t word : words) memory.set(std::exchange(address, address + 8), word);
    };
    set_words(thread, {inner});
    set_words(inner, {code, outer, code + 66, 0});
    set_words(outer, {code, entry, code + 64, 0});
    set_words(entry, {0, 0, 0, 3});
    set_words(code, {1, runtime.code_type, 2, file, name, lines, 7});
    set_words(name, {1, 0, 1, 0, (1 | 8 | 16) << 2, 'f'});
    set_words(file, {1, 0, 2, 0, (2 | 8) << 2, 0, 0, 0xdcff'20ac});
    set_words(lines, {1, 0, 4, 0, 0x04e8'00e8});
  }

  std::vector<InterpreterRun> read() const {
    RemoteMemory remote = memory.remote();
    return PythonFrames(remote, runtime).runs_of(thread);
  }
};

TEST_CASE("Python frames are grouped by the call of the evaluator that runs them") {
  const SourceFile file{"€\xff"};
  CHECK(SmallPython().read() ==
        std::vector<InterpreterRun>{{SmallPython::entry, {{"f", file, 7, 9}, {"f", file, 7, 7}}}});
}

TEST_CASE("a Python frame that is half-built gives no frames at all") {
  using Python = SmallPython;
  const auto [address, word] = GENERATE(table<std::uint64_t, std::uint64_t>({
      {Python::inner, Python::name},            // its code is another kind of object
      {Python::inner + 8, 0},                   // it is not linked yet
      {Python::outer + 8, Python::inner},       // its link is left from an earlier call
      {Python::inner + 16, Python::code + 68},  // its instruction is not in its code
      {Python::inner + 24, 77},                 // it has no owner
  }));
  Python python;
  python.memory.set(address, word);
  CHECK_THROWS_AS(python.read(), Error);
}

}  // namespace
}  // namespace prof::test
