#include "symbolize/unwind/pdata/pdata_stepper.h"

#include <filesystem>
#include <random>

#include "core/base/text/path.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/symbolize/unwind/pe_module.h"

namespace prof::test {
namespace {

constexpr std::uint64_t base = 0x7ff8'0000'0000;
constexpr std::uint64_t stack_top = 0x10'0000;
constexpr std::uint64_t jit_code = 0x5000'0000;

struct Unwound {
  StackEnd end{};
  std::vector<UnwoundFrame> frames;
};

// A process with one DLL, whose stacks are made up.
class MadeUpProcess {
 public:
  explicit MadeUpProcess(const std::string& file, const std::string& path = ntdll_path) {
    space_.map(pe_mapping(base, path, file));
  }

  Unwound unwind(std::uint64_t rip, const std::vector<std::uint64_t>& stack) {
    ThreadSnapshot thread;
    thread.registers[Register::Rip] = rip;
    thread.registers[Register::Rsp] = stack_top;
    thread.stack = {reinterpret_cast<const char*>(stack.data()), stack.size() * sizeof stack[0]};
    Unwound result;
    result.end = unwinder_.unwind(space_, thread, result.frames);
    return result;
  }

  Module describe() { return unwinder_.describe(*space_.find(base)->source); }

 private:
  AddressSpace space_;
  StackWalker unwinder_ = windows_walker();
};

std::string handwritten() { return pe_workload("handwritten.dll"); }
std::uint64_t at(const char* name) { return base + export_address(PeImage(handwritten()), name); }

// The frame of `chained_twice`, which is 48 bytes and rbx, and begins with a call of five bytes.
std::vector<std::uint64_t> chained_frame(std::uint64_t caller) { return {1, 2, 3, 4, 5, 6, 7, caller}; }

std::vector<std::uint64_t> operator+(std::vector<std::uint64_t> inner, const std::vector<std::uint64_t>& outer) {
  inner.insert(inner.end(), outer.begin(), outer.end());
  return inner;
}

TEST_CASE("a leaf in the page after an image's end keeps its callers, and one further on does not") {
  MadeUpProcess process(handwritten());
  const std::vector<std::uint64_t> stack = std::vector<std::uint64_t>{at("chained_twice") + 5} + chained_frame(0);
  const Unwound next_page = process.unwind(base + pe_mapping_size + 0x10, stack);
  CHECK(next_page.end == StackEnd::Root);
  CHECK(next_page.frames.size() == 2);
  CHECK(process.unwind(base + pe_mapping_size + 0x1010, stack).frames.size() == 1);
  CHECK(process.unwind(base + pe_mapping_size + 0x10, {at("chained_twice") + 1}).frames.size() == 1);
}

TEST_CASE("a chained .pdata entry belongs to its primary entry's function") {
  const Unwound stack = MadeUpProcess(handwritten()).unwind(at("chained_twice"), chained_frame(0));
  CHECK(stack.end == StackEnd::Root);
  CHECK(stack.frames.at(0).function_start == at("chained") - base);
}

TEST_CASE("a machine frame leads to the interrupted instruction, which may be in a leaf") {
  const bool has_code = GENERATE(false, true);
  const std::vector<std::uint64_t> error_code(has_code ? 1 : 0, 14);
  const std::uint64_t interrupted_rsp = stack_top + 8 * (error_code.size() + 5);
  const std::vector<std::uint64_t> frames{at("leaf"), 0x33, 0x202, interrupted_rsp, 0x2b, at("chained_twice") + 5};
  const Unwound stack =
      MadeUpProcess(handwritten())
          .unwind(at(has_code ? "interrupted_with_code" : "interrupted"), error_code + frames + chained_frame(0));
  CHECK(stack.end == StackEnd::Root);
  REQUIRE(stack.frames.size() == 3);
  CHECK(stack.frames[1].address == at("leaf") - base);
  CHECK_FALSE(stack.frames[1].is_return_address);
  CHECK(stack.frames[2].is_return_address);
}

TEST_CASE("a Windows stack is truncated, with its frames so far, where it cannot be followed") {
  MadeUpProcess process(handwritten(), "plugin.dll");
  const auto frames_before_cut = [&](std::uint64_t rip, const std::vector<std::uint64_t>& stack) {
    const Unwound result = process.unwind(rip, stack);
    CHECK(result.end == StackEnd::Truncated);
    return result.frames.size();
  };
  const std::vector<std::uint64_t> caller{at("chained_twice") + 5};
  SECTION("in code of no module") { CHECK(frames_before_cut(jit_code, caller) == 1); }
  SECTION("at a caller in no module") { CHECK(frames_before_cut(at("leaf"), caller + chained_frame(jit_code)) == 2); }
  SECTION("at the end of the copy") { CHECK(frames_before_cut(at("leaf"), caller) == 2); }
  SECTION("at a zero outside the system, far from the stack's base") {
    CHECK(frames_before_cut(at("chained_twice"), chained_frame(0) + std::vector<std::uint64_t>(100)) == 1);
  }
  SECTION("at a leaf's caller that made no call") { CHECK(frames_before_cut(at("leaf"), {at("chained") + 1}) == 1); }
  SECTION("at a caller with no entry") {
    CHECK(frames_before_cut(at("chained_twice"), chained_frame(at("leaf") + 1) + caller) == 2);
  }
  SECTION("at an unknown version") { CHECK(frames_before_cut(at("version_3"), caller) == 1); }
  SECTION("at a chain that loops") { CHECK(frames_before_cut(at("endless_chain"), caller) == 1); }
  SECTION("at a machine frame that leads back") {
    CHECK(frames_before_cut(at("interrupted"), {at("interrupted"), 0, 0, stack_top, 0}) == 1);
  }
}

TEST_CASE("a zero at the stack's base is a fiber's root, in any module") {
  CHECK(MadeUpProcess(handwritten(), "plugin.dll").unwind(at("chained_twice"), chained_frame(0)).end == StackEnd::Root);
}

TEST_CASE("an address has one rule where a thread is stopped, and another as a return address") {
  MadeUpProcess process(handwritten());
  // The first byte of `chained` has no frame yet. As a return address, it belongs to whatever comes before it.
  for (int round = 0; round < 2; ++round) {
    const Unwound stack = process.unwind(at("chained"), {at("chained")});
    REQUIRE(stack.frames.size() == 2);
    CHECK(stack.frames[0].function_start == at("chained") - base);
    CHECK(stack.frames[1].function_start != at("chained") - base);
  }
}

TEST_CASE("a DLL can be rewritten or deleted while its frames are still being unwound") {
  const Scratch folder;
  write_text(folder / "a.dll", read_text(handwritten()));
  MadeUpProcess process(folder / "a.dll");
  CHECK(process.unwind(at("chained_twice"), chained_frame(0)).end == StackEnd::Root);
  write_text(folder / "a.dll", "");
  CHECK(std::filesystem::remove(to_native_path(folder / "a.dll")));
  const Unwound stack = process.unwind(at("leaf"), std::vector{at("chained_twice") + 5} + chained_frame(0));
  CHECK(stack.end == StackEnd::Root);
  CHECK(stack.frames.size() == 2);
}

TEST_CASE("code that is first needed after its DLL was replaced is not read from the new file") {
  const Scratch folder;
  write_text(folder / "a.dll", read_text(handwritten()));
  MadeUpProcess process(folder / "a.dll");
  CHECK_FALSE(process.describe().identity().empty());
  SECTION("by one of another size") { write_text(folder / "a.dll", read_text(handwritten()) + "more"); }
  SECTION("by a later one") {
    const std::filesystem::path file = to_native_path(folder / "a.dll");
    std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) + std::chrono::hours(1));
  }
  // Without the code there is no telling whether the thread is in an epilog.
  const Unwound stack = process.unwind(at("chained_twice"), chained_frame(0));
  CHECK(stack.end == StackEnd::Truncated);
  CHECK(stack.frames.at(0).function_start == at("chained") - base);
}

TEST_CASE("a cut DLL keeps its frame and has no identity") {
  const Scratch folder;
  const std::string whole = read_text(handwritten());
  write_text(folder / "cut.dll", whole.substr(0, GENERATE(0, 1, 70, 200, 500, 1100)));
  MadeUpProcess process(folder / "cut.dll", "cut.dll");
  const Unwound stack = process.unwind(base + 0x1000, {0});
  CHECK(stack.end == StackEnd::Truncated);
  CHECK(stack.frames.at(0).address == 0x1000);
  CHECK(process.describe() == Module{PeOrigin{}, "cut.dll"});
}

TEST_CASE("a corrupt DLL never stops the unwinder") {
  const Scratch folder;
  const std::string whole = read_text(handwritten());
  const std::vector<std::uint64_t> stack(64, at("chained_twice") + 5);
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string corrupt = whole;
    for (int count = 0; count < 30; ++count) corrupt[random() % corrupt.size()] = static_cast<char>(random());
    write_text(folder / "corrupt.dll", corrupt);
    MadeUpProcess process(folder / "corrupt.dll");
    for (std::uint64_t rva = 0x1000 + round % 16; rva < 0x1200; rva += 16) {
      REQUIRE(process.unwind(base + rva, stack).frames.at(0).address == rva);
    }
  }
}

}  // namespace
}  // namespace prof::test
