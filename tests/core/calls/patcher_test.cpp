#include "core/calls/patching/patcher.h"

#include "core/base/byte_reader.h"
#include "core/base/error.h"
#include "core/calls/patching/allocate_near.h"
#include "core/calls/patching/stopped_threads.h"
#include "tests/support/catch.h"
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

constexpr Pid host{10};
constexpr Pid own_pid{99};

// A process with three threads, none in the module, and a module of two functions that both start with `prolog`.
struct Patching {
  FakeProcess process;
  FakeProcess fork;
  ProbePlan plan{.module = {PeOrigin{}}, .code = {first, 0x1040}};
  ManualTime time;
  AddressRange stubs;
  Patcher patcher = make_patcher();

  Patching() {
    load();
    for (const Tid tid : {Tid{1}, Tid{2}, Tid{3}}) process.threads[tid] = {};
    for (const std::uint64_t entry : {first, second}) {
      Hook hook{.address = entry, .original = from_hex(prolog), .stub = from_hex(prolog)};
      hook.add_instruction("\xe9", Fixup::Kind::Relative, entry + 8);
      plan.sites.push_back({"f", entry, PatchSite{plan.hooks.size()}});
      plan.hooks.push_back(hook);
    }
  }

  Patcher make_patcher(Pid of_prof = own_pid) {
    const auto open = [this](Pid pid) { return std::make_unique<FakeTargetMemory>(pid == host ? process : fork); };
    return {{open, [this](Pid, AddressRange mapped) { stubs = mapped; }, of_prof}, {}, {}, false, time};
  }

  // A short jump at 0x1030, to an island at 0x1038.
  void add_short_hook() {
    plan.hooks.push_back({.address = 0x1030, .original = "\x90\x90", .written_size = 2, .island = 0x1038});
    plan.hooks.push_back({.address = 0x1038, .original = std::string(5, '\x90'), .stub = "\xc3", .island_entry = 0});
  }

  static std::string file() {
    std::string image(image_size, '\x90');
    for (const std::uint64_t entry : {first, second}) image.replace(entry, 8, from_hex(prolog));
    return image;
  }
  void load(std::uint64_t at = base) { process.regions[at] = file(); }
  std::string& image() { return process.regions.at(base); }
  bool is_as_in_file() { return image() == file(); }
  bool is_patched(std::uint64_t entry) { return image()[entry] == '\xe9'; }

  std::unique_ptr<PlacedProbes> patch(std::uint64_t at = base) { return patcher.place(host, {.base = at}, plan); }

  // Where the jump at that address leads.
  std::uint64_t follow(std::uint64_t address) {
    const char* bytes = process.find(address, jump_size);
    REQUIRE((bytes != nullptr && *bytes == '\xe9'));
    return address + jump_size + ByteReader({bytes + 1, 4}).fixed<std::int32_t>();
  }

  // Counts as a stub does when the table of callers is full. The functions' totals start at the second cache line.
  void call(std::uint64_t entry, int times) {
    if (is_patched(entry))
      process.shared.back().at(64 + (entry == first ? 0 : sizeof(stubs::FunctionTotals))) += static_cast<char>(times);
  }
};

TEST_CASE_METHOD(Patching, "an entry jumps to a stub that runs the displaced code and jumps back") {
  const auto patches = patch();
  const std::uint64_t stub = follow(base + first);
  REQUIRE(stubs.contains(stub));
  CHECK(to_hex({process.find(stub, 8), 8}) == prolog);
  CHECK(follow(stub + 8) == base + first + 8);
}

TEST_CASE_METHOD(Patching, "taking patches gives each function's own count, and restores the code but not the stubs") {
  const auto patches = patch();
  call(first, 3);
  call(second, 7);
  const std::string code = process.regions.at(stubs.start);
  const std::vector<SiteReading> readings = patches->take();
  CHECK(readings.at(0).calls == 3);
  CHECK(readings.at(1).calls == 7);
  CHECK(is_as_in_file());
  CHECK((process.regions.at(stubs.start) == code));
}

TEST_CASE_METHOD(Patching, "patches that are dropped without being read are restored too") {
  patch().reset();
  CHECK(is_as_in_file());
}

TEST_CASE_METHOD(Patching, "only the jumps' own bytes are written, and only while every thread is stopped") {
  std::uint64_t written = 0;
  process.before_write = [&](AddressRange range) {
    written += range.size();
    CHECK(process.stopped_threads() == 3);
  };
  patch()->take();
  CHECK(written == 4 * jump_size);
  CHECK(process.stopped_threads() == 0);
}

TEST_CASE_METHOD(Patching, "a short jump never lacks its island, and a thread that is at an island keeps it") {
  add_short_hook();
  process.before_write = [&](AddressRange) { CHECK((image()[0x1030] != '\xeb' || is_patched(0x1038))); };
  const auto patches = patch();
  CHECK(to_hex(image().substr(0x1030, 2)) == "eb 06");
  const bool is_at_island = GENERATE(false, true);
  if (is_at_island) process.threads[Tid{2}].instruction_pointer = base + 0x1038;
  patches->take();
  CHECK(image()[0x1030] == '\x90');
  CHECK(is_patched(0x1038) == is_at_island);

  const auto again = patch();
  CHECK(image()[0x1030] == '\xeb');
}

TEST_CASE_METHOD(Patching, "a module that is loaded again gets the same stubs and counters, also at another address") {
  auto patches = patch();
  call(first, 3);
  process.regions.erase(base);
  CHECK(patches->take().at(0).calls == 3);
  patches.reset();

  const std::uint64_t next_base = base + GENERATE(0, 0x500000);
  load(next_base);
  patches = patch(next_base);
  CHECK(follow(follow(next_base + first) + 8) == next_base + first + 8);
  CHECK(process.regions.size() == 2);
  CHECK(process.shared.size() == 1);
  CHECK(patches->take().at(0).calls == 0);
}

TEST_CASE_METHOD(Patching, "a forked child's patches are found and taken out, and its counts are taken once") {
  const auto patches = patch();
  call(first, 3);
  fork.regions = process.regions;
  process.forks = 1;
  const auto inherited = patcher.adopt(Pid{11}, {.base = base});
  REQUIRE(inherited);
  CHECK(patches->is_used_by_forks());
  CHECK(inherited->take().at(0).calls == 3);
  CHECK((fork.regions.at(base) == file()));
  CHECK(is_patched(first));
  CHECK(patches->take().at(0).calls == 0);
  CHECK_FALSE(patcher.adopt(Pid{11}, {.base = base}));
}

TEST_CASE_METHOD(Patching, "the hooks of a prof that has died are all taken out, and those of a live one are left") {
  static constexpr std::uint64_t birth = 0x1'0000'0005;
  static constexpr std::uint64_t unknown = 0;
  static constexpr std::optional<std::uint64_t> ended;
  // The birth that the first prof read for itself, and that of the process which now has its ID.
  const auto [birth_then, birth_now, is_alive] =
      GENERATE(table<std::uint64_t, std::optional<std::uint64_t>, bool>({{birth, ended, false},
                                                                         {birth, birth + 1, false},
                                                                         {birth, birth, true},
                                                                         {birth, unknown, true},
                                                                         {unknown, birth, true}}));
  CAPTURE(birth_then, birth_now.has_value(), birth_now.value_or(0));
  add_short_hook();
  process.births = {{own_pid, birth_then}};
  std::string hooked;
  {
    const auto patches = patch();
    hooked = image();
  }
  image() = hooked;
  plan.hooks.resize(1);
  plan.sites.resize(1);
  process.births.clear();
  if (birth_now) process.births = {{own_pid, *birth_now}};

  Patcher later = make_patcher(Pid{100});
  const std::string reason = later.place(host, {.base = base}, plan)->take().at(0).skip_reason;
  CHECK(reason == (is_alive ? "another prof, process 99, has its probes there" : ""));
  CHECK((image() == (is_alive ? hooked : file())));
}

TEST_CASE_METHOD(Patching, "patching waits for a thread to leave the overwritten bytes") {
  process.threads[Tid{2}].instruction_pointer = base + first + 4;
  int turns = 0;
  process.after_resume = [&](Tid tid) {
    if (tid == Tid{2} && ++turns == 3) process.threads[tid].instruction_pointer = 0;
  };
  process.before_write = [&](AddressRange) { CHECK(turns >= 3); };
  const TimePoint start = time.now();
  const auto patches = patch();
  CHECK(is_patched(first));
  CHECK(time.now() > start);
  CHECK(patches->take().at(0).skip_reason.empty());
}

TEST_CASE_METHOD(Patching, "a thread that stays inside the overwritten bytes costs only that function") {
  const auto [offset, is_inside] = GENERATE(table<int, bool>({{0, false}, {1, true}, {4, true}, {5, false}}));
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
  image().replace(first, 5, from_hex("e9 11 22 33 44"));
  patches->take();
  CHECK(to_hex(image().substr(second, 8)) == prolog);
  CHECK(to_hex(image().substr(first, 5)) == "e9 11 22 33 44");
}

TEST_CASE_METHOD(Patching, "a module that has gone keeps its counts, and nothing is written where it was") {
  const auto patches = patch();
  call(first, 5);
  SECTION("it was unloaded") { process.regions.erase(base); }
  SECTION("it was loaded again at the same address") { load(); }
  SECTION("its process ended") { process.has_ended = true; }
  process.stops.clear();
  process.before_write = [](AddressRange) { FAIL_CHECK("it wrote"); };
  CHECK_FALSE(patches->is_in_place());
  CHECK(patches->take().at(0).calls == 5);
  CHECK(process.stops.empty());
}

TEST_CASE_METHOD(Patching, "a function that starts with a call is patched unless there is a shadow stack") {
  plan.hooks[0].emulates_call = true;
  process.has_shadow_stack = GENERATE(false, true);
  const auto patches = patch();
  CHECK(is_patched(first) == !process.has_shadow_stack);
  CHECK(is_patched(second));
  CHECK(patches->take().at(0).skip_reason.empty() == !process.has_shadow_stack);
}

TEST_CASE_METHOD(Patching, "a process that cannot be patched is left as it was, and the error names the step") {
  std::string cause;
  SECTION("no shared memory") {
    process.denied = {FakeProcess::Call::Share};
    cause = "it allows no shared memory";
  }
  SECTION("no room within reach") {
    process.reserved = {{base - (2ULL << 30), base + (2ULL << 30)}};
    cause = "the target has no free memory within 1 GB of the module";
  }
  SECTION("no new code") {
    process.denied = {FakeProcess::Call::Allocate};
    cause = "it allows no new code";
  }
  SECTION("no writing to the module") {
    process.denied = {FakeProcess::Call::Write};
    cause = "cannot write jumps into the module in the target: access is denied";
  }
  CHECK_THROWS_WITH(patch(), cause);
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
    process.before_write = [](AddressRange) { throw Error("no"); };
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
    CHECK(allocate_near(memory, AddressRange::sized(base, image_size), 100).value().address == base + 0x10000);
  }
  SECTION("far below") {
    process.reserved = {{base - 500 * megabyte, base + 4096 * megabyte}};
    const std::uint64_t found = allocate_near(memory, AddressRange::sized(base, image_size), 100).value().address;
    CHECK(AddressRange{base - 1024 * megabyte, base - 500 * megabyte}.contains(found));
  }
  SECTION("not at address 0, nor wrapped around below it") {
    process.reserved = {{0x10000, 4096 * megabyte}};
    CHECK_FALSE(allocate_near(memory, AddressRange::sized(0x10000, image_size), 100));
  }
}

}  // namespace
}  // namespace prof::test
