#include "core/calls/patches.h"

#include <catch2/catch.hpp>

#include "core/base/error.h"
#include "core/calls/allocate_near.h"
#include "core/calls/stopped_threads.h"
#include "tests/support/fake_target_memory.h"
#include "tests/support/machine_code.h"
#include "tests/support/manual_time.h"

namespace prof::test {
namespace {

constexpr std::uint64_t base = 0x7ff6'0000'0000;
constexpr std::uint64_t image_size = 0x3000;
constexpr std::uint64_t first = 0x1000;
constexpr std::uint64_t second = 0x1020;
// push rbp; mov rbp, rsp; sub rsp, 32
constexpr const char* prolog = "55 48 89 e5 48 83 ec 20";

// A process with three threads, none in the module, and a module of two functions that both start with `prolog`.
struct Patching {
  FakeProcess process;
  ProbePlan plan{.code = {first, 0x1040}};
  ManualTime time;
  AddressRange stubs;

  Patching() {
    load();
    for (const Tid tid : {Tid{1}, Tid{2}, Tid{3}}) process.threads[tid] = {};
    for (const std::uint64_t entry : {first, second}) {
      const Fixup jump_back{Fixup::Kind::Relative, 9, 13, entry + 8};
      plan.sites.push_back(
          {"f", entry, PatchSite{from_hex(prolog), from_hex(prolog) + from_hex("e9 00 00 00 00"), {jump_back}}});
    }
  }

  static std::string file() {
    std::string image(image_size, '\x90');
    for (const std::uint64_t entry : {first, second}) image.replace(entry, 8, from_hex(prolog));
    return image;
  }
  void load() { process.regions[base] = {file(), true}; }
  std::string& image() { return process.regions.at(base).bytes; }
  bool is_as_in_file() { return image() == file(); }
  bool is_patched(std::uint64_t entry) { return image()[entry] == '\xe9'; }

  std::unique_ptr<Patches> patch(bool may_be_running = true) {
    return std::make_unique<Patches>(std::make_unique<FakeTargetMemory>(process),
                                     Patches::LoadedModule{AddressRange::sized(base, image_size), may_be_running}, plan,
                                     time, [this](AddressRange mapped) { stubs = mapped; });
  }

  template <class Value>
  Value value_at(std::uint64_t address) {
    Value value{};
    const char* bytes = process.find(address, sizeof value);
    REQUIRE(bytes != nullptr);
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  // Does what the CPU would: follows the jump, if there is one, and adds to the counter that the stub names.
  void call(std::uint64_t entry, int times) {
    if (!is_patched(entry)) return;
    const std::uint64_t stub = base + entry + 5 + value_at<std::int32_t>(base + entry + 1);
    const auto counter = value_at<std::uint64_t>(stub + 8);
    process.shared.at(counter - FakeProcess::shared_address) += static_cast<char>(times);
  }
};

TEST_CASE_METHOD(Patching, "an entry jumps to a stub that counts, runs the displaced code and jumps back") {
  const auto patches = patch();
  // The stubs are 64 KB below the module, so the jump is by -0x11005, and that from the stub's 38th byte by 0x10fe2.
  CHECK(stubs.start == base - 0x10000);
  CHECK(to_hex(image().substr(first, 8)) == "e9 fb ef fe ff 83 ec 20");
  CHECK(to_hex(process.regions.at(stubs.start).bytes.substr(0, 39)) ==
        "50 51 9f 0f 90 c0 48 b9 00 00 88 77 66 55 00 00 f0 48 ff 01 04 7f 9e 59 58 "
        "55 48 89 e5 48 83 ec 20 e9 e2 0f 01 00 cc");
  CHECK(process.regions.at(stubs.start).is_executable);
}

TEST_CASE_METHOD(Patching, "taking patches gives each function's own count, and restores the code but not the stubs") {
  const auto patches = patch();
  call(first, 3);
  call(second, 7);
  const std::vector<SiteReading> readings = patches->take();
  CHECK(readings.at(0).calls == 3);
  CHECK(readings.at(1).calls == 7);
  CHECK(is_as_in_file());
  CHECK(process.regions.at(stubs.start).bytes.starts_with("\x50\x51"));
}

TEST_CASE_METHOD(Patching, "patches that are dropped without being read are restored too") {
  patch().reset();
  CHECK(is_as_in_file());
}

TEST_CASE_METHOD(Patching, "a running module is written only while every thread is stopped and the stubs are ready") {
  int writes = 0;
  process.before_write = [&](std::uint64_t address) {
    if (address < base) return;
    ++writes;
    CHECK(process.stopped_threads() == 3);
    CHECK(process.regions.at(stubs.start).is_executable);
  };
  patch()->take();
  CHECK(writes == 2);
  CHECK(process.stopped_threads() == 0);
}

TEST_CASE_METHOD(Patching, "a module that is still being loaded is patched without stopping a thread") {
  const auto patches = patch(false);
  CHECK(is_patched(first));
  CHECK(process.stops.empty());
}

TEST_CASE_METHOD(Patching, "patching waits for a thread to leave the overwritten bytes") {
  process.threads[Tid{2}].instruction_pointer = base + first + 4;
  int turns = 0;
  process.after_resume = [&](Tid tid) {
    if (tid == Tid{2} && ++turns == 3) process.threads[tid].instruction_pointer = 0;
  };
  process.before_write = [&](std::uint64_t address) { CHECK((address < base || turns >= 3)); };
  const TimePoint start = time.now();
  const auto patches = patch();
  CHECK(is_patched(first));
  CHECK(time.now() > start);
  CHECK(patches->take().at(0).skip_reason.empty());
}

TEST_CASE_METHOD(Patching, "a thread that stays inside the overwritten bytes costs only that function") {
  const auto [offset, is_inside] = GENERATE(table<int, bool>({{0, false}, {1, true}, {7, true}, {8, false}}));
  CAPTURE(offset);
  process.threads[Tid{2}].instruction_pointer = base + first + offset;
  const auto patches = patch();
  CHECK(is_patched(first) == !is_inside);
  CHECK(is_patched(second));
  CHECK(patches->is_in_place());
  CHECK(patches->take().at(0).skip_reason == (is_inside ? "a thread stayed in its first bytes" : ""));
}

TEST_CASE_METHOD(Patching, "a function that something else has changed is left as it is") {
  image()[first + 7] = '\x40';
  const std::string changed = image();
  const auto patches = patch();
  CHECK_FALSE(is_patched(first));
  CHECK(is_patched(second));
  CHECK(patches->take().at(0).skip_reason == "something else has changed it in memory");
  CHECK((image() == changed));
}

TEST_CASE_METHOD(Patching, "a hook that was written over a patch survives the restoring") {
  const auto patches = patch();
  image().replace(second, 5, from_hex("e9 11 22 33 44"));
  patches->take();
  CHECK(to_hex(image().substr(first, 8)) == prolog);
  CHECK(to_hex(image().substr(second, 5)) == "e9 11 22 33 44");
}

TEST_CASE_METHOD(Patching, "a module that has gone keeps its counts, and nothing is written where it was") {
  const auto patches = patch();
  call(first, 5);
  SECTION("it was unloaded") { process.regions.erase(base); }
  SECTION("it was loaded again at the same address") { load(); }
  SECTION("its process ended") { process.has_ended = true; }
  process.stops.clear();
  process.before_write = [](std::uint64_t) { FAIL_CHECK("it wrote"); };
  CHECK_FALSE(patches->is_in_place());
  CHECK(patches->take().at(0).calls == 5);
  CHECK(process.stops.empty());
}

TEST_CASE_METHOD(Patching, "a site that the plan skips is not patched") {
  plan.sites[0].probe = SkippedSite{"it is too short to patch"};
  const auto patches = patch();
  CHECK_FALSE(is_patched(first));
  call(second, 2);
  CHECK(patches->take().at(1).calls == 2);
}

TEST_CASE_METHOD(Patching, "a function that starts with a call is patched unless there is a shadow stack") {
  std::get<PatchSite>(plan.sites[0].probe).emulates_call = true;
  process.has_shadow_stack = GENERATE(false, true);
  const auto patches = patch();
  CHECK(is_patched(first) == !process.has_shadow_stack);
  CHECK(is_patched(second));
  CHECK(patches->take().at(0).skip_reason.empty() == !process.has_shadow_stack);
}

TEST_CASE_METHOD(Patching, "a process that cannot be patched is left as it was, and the error names the step") {
  std::string step;
  SECTION("no shared memory") {
    process.denied = {FakeProcess::Call::Share};
    step = "map counters";
  }
  SECTION("no room within reach") {
    process.reserved = {{base - (2ULL << 30), base + (2ULL << 30)}};
    step = "allocate memory near the module";
  }
  SECTION("no new code") {
    process.denied = {FakeProcess::Call::MakeExecutable};
    step = "make code";
  }
  SECTION("no writing to the module") {
    process.before_write = [&](std::uint64_t address) {
      if (address >= base) process.denied = {FakeProcess::Call::Write};
    };
    step = "patch the module";
  }
  CHECK_THROWS_WITH(patch(), "cannot " + step + " in the target: access is denied");
  CHECK(is_as_in_file());
  CHECK(process.stopped_threads() == 0);
}

TEST_CASE_METHOD(Patching, "threads are resumed in reverse order, also when an exception is thrown") {
  std::vector<Tid> expected{Tid{3}, Tid{2}, Tid{1}};
  SECTION("with no exception") {
    const auto patches = patch();
    CHECK(std::exchange(process.resumes, {}) == expected);
  }
  SECTION("while the code is written") {
    process.before_write = [](std::uint64_t address) {
      if (address >= base) throw Error("no");
    };
    CHECK_THROWS_AS(patch(), Error);
  }
  SECTION("while the last of them is being stopped") {
    process.before_stop = [](Tid tid) {
      if (tid == Tid{3}) throw Error("no");
    };
    CHECK_THROWS_AS(patch(), Error);
    expected = {Tid{2}, Tid{1}};
  }
  CHECK(process.resumes == expected);
}

TEST_CASE("threads that start or end while the others are being stopped are all dealt with, once each") {
  FakeProcess process{.threads = {{Tid{1}, {}}, {Tid{2}, {}}, {Tid{3}, {}}}};
  process.before_stop = [&](Tid tid) {
    if (tid == Tid{1}) process.threads.erase(Tid{2});
    if (tid == Tid{3}) process.threads[Tid{4}] = {};
    if (tid == Tid{4}) process.threads[Tid{5}] = {.instruction_pointer = 0x1234};
  };
  FakeTargetMemory memory(process);
  const StoppedThreads stopped = stop_all_threads(memory);
  CHECK(process.stops == std::vector{Tid{1}, Tid{3}, Tid{4}, Tid{5}});
  CHECK(stopped.is_any_in({0x1234, 0x1235}));
}

TEST_CASE("memory for stubs is found on whichever side of the module has room within reach") {
  constexpr std::uint64_t megabyte = 1 << 20;
  FakeProcess process;
  FakeTargetMemory memory(process);
  SECTION("just above") {
    process.reserved = {{0, base + image_size}};
    CHECK(allocate_near(memory, AddressRange::sized(base, image_size), 100) == base + 0x10000);
  }
  SECTION("far below") {
    process.reserved = {{base - 500 * megabyte, base + 4096 * megabyte}};
    const std::uint64_t found = allocate_near(memory, AddressRange::sized(base, image_size), 100).value_or(0);
    CHECK(AddressRange{base - 1024 * megabyte, base - 500 * megabyte}.contains(found));
  }
  SECTION("not at address 0, nor wrapped around below it") {
    process.reserved = {{0x10000, 4096 * megabyte}};
    CHECK_FALSE(allocate_near(memory, AddressRange::sized(0x10000, image_size), 100));
  }
}

}  // namespace
}  // namespace prof::test
