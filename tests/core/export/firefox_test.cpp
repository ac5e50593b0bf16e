// What the export says of made-up profiles. tests/peers/firefox_test.cpp checks that the viewer reads it so.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "core/base/text/replace.h"
#include "core/base/text/split.h"
#include "core/export/formats.h"
#include "core/query/merge.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using Weights = std::map<std::string, double>;

class File {
 public:
  explicit File(const Profile& profile, const Filter& filter = {})
      : json_(Json::parse(to_firefox(Selection(profile, filter)).bytes)) {}

  // By a JSON pointer.
  const Json& at(const std::string& path) const { return json_.at(Json::json_pointer(path)); }
  template <class Value>
  Value get(const std::string& path) const {
    return at(path).get<Value>();
  }

  const Json& cell(const char* table, const char* column, const Json& row) const {
    return json_.at("shared").at(table).at(column).at(row.get<std::size_t>());
  }
  std::string text(const Json& index) const { return at("/shared/stringArray").at(index.get<std::size_t>()); }

  // The milliseconds of each stack that start in a range. With `lines`, a frame is NAME:LINE/INLINE_DEPTH.
  Weights weights(bool lines = false, double from = 0, double to = 1e9) const {
    Weights weights;
    for (const Json& thread : json_.at("threads")) {
      const Json& samples = thread.at("samples");
      for (std::size_t index = 0; index < samples.at("length"); ++index) {
        const double time = samples.at("time").at(index);
        const Json& stack = samples.at("stack").at(index);
        if (!stack.is_null() && time >= from && time < to)
          weights[stack_text(stack, lines)] += samples.at("weight").at(index).get<double>();
      }
    }
    return weights;
  }

 private:
  std::string stack_text(const Json& stack, bool lines) const {
    const Json& frame = cell("stackTable", "frame", stack);
    std::string name = text(cell("funcTable", "name", cell("frameTable", "func", frame)));
    if (lines)
      name += ':' + cell("frameTable", "line", frame).dump() + '/' + cell("frameTable", "inlineDepth", frame).dump();
    const Json& caller = cell("stackTable", "prefix", stack);
    return caller.is_null() ? name : stack_text(caller, lines) + ';' + name;
  }

  Json json_;
};

// Two milliseconds of work, and then a wait of a second.
Profile with_wait() {
  Profile profile = profile_of({{"main;work", 2}, {"main;sleep", 1}});
  profile.info.covers_waiting = true;
  profile.totals.duration = 1002ms;
  Sample& wait = profile.samples.back();
  wait.metric = waiting_time;
  wait.time = 1002ms;
  wait.value = Nanoseconds(1s).count();
  return profile;
}

// Ten calls of `run` were timed, and the slowest is kept.
Profile with_timed_call(Tid tid) {
  Profile profile = profile_of({{"main;libfx.so!run", 10}});
  profile.calls.is_timed = true;
  profile.calls.bias_ns = 500'000;
  const Latency latency{.buckets = {{1024, 9}, {4'000'000, 1}},
                        .total_ns = 4'009'216,
                        .longest_ns = 4'000'000,
                        .slowest = {{3ms, 4ms, 4'000'000, tid}}};
  profile.calls.functions.push_back({.entry = FrameId{1}, .calls = 10, .latency = latency});
  return profile;
}

TEST_CASE("the Firefox export has the folded stacks of random profiles") {
  std::mt19937 random(GENERATE(range(0, 10)));
  const Profile profile = profile_of(random_stacks(random));
  const Filter filter = GENERATE(Filter{}, Filter{.modules = {"foo"}}, Filter{.keeps_inlined = false});
  std::string folded;
  for (const auto& [stack, weight] : File(profile, filter).weights())
    folded += stack + ' ' + std::to_string(std::lround(weight)) + '\n';
  const auto sorted_lines = [](const std::string& text) {
    std::vector<std::string_view> lines = split(text, '\n');
    std::ranges::sort(lines);
    return std::vector<std::string>(lines.begin(), lines.end());
  };
  CHECK(sorted_lines(replaced(folded, " [inlined]", "")) == sorted_lines(to_folded(Selection(profile, filter)).bytes));
}

TEST_CASE("the Firefox export has lines, inline depths, and each sample's own weight") {
  Profile profile = profile_of({{"main:7;libfx.so!run>mix>clamp:12", 2}, {"...;main:8", 1}});
  profile.samples[0].value = Nanoseconds(2500us).count();
  CHECK(File(profile).weights(true) ==
        Weights{{"main:7/0;run:2/0;mix [inlined]:2/1;clamp [inlined]:12/2", 3.5}, {"[truncated]:null/0;main:8/0", 1}});
}

TEST_CASE("the Firefox export gives no line that is in another file than its function's") {
  Profile profile = profile_of({{"run:5", 1}, {"run:6", 2}, {"run:7", 4}});
  ModuleSymbols& symbols = profile.symbols.at(ModuleId{});
  const SourceFileId cases = symbols.files.add({"/src/cases.inc"});
  for (auto& [address, chain] : symbols.locations) {
    if (chain.front().line > 5) chain.front().file = cases;
  }
  const File file(profile);
  CHECK(file.weights(true) == Weights{{"run:null/0", 1}, {"run:6/0", 2}, {"run:7/0", 4}});
  CHECK(file.text(file.cell("sources", "filename", file.cell("funcTable", "source", 0))) == "/src/cases.inc");
}

TEST_CASE("the Firefox export ends a sample where its thread goes idle") {
  Profile profile = profile_of({{"main", 3}});
  profile.samples.back().time = profile.totals.duration = 50ms;
  const File file(profile);
  CHECK(file.at("/threads/0/samples/time").dump() == "[0.0,1.0,2.0,50.0,51.0]");
  CHECK(file.at("/threads/0/samples/stack").dump() == "[0,0,null,0,null]");
  CHECK(file.at("/threads/0/samples/threadCPUDelta").dump() == "[0,1000000,1000000,0,1000000]");
  CHECK(file.get<double>("/meta/profilingEndTime") > 50);
}

TEST_CASE("in the Firefox export, a range inside a wait has its share of the wait") {
  const Profile profile = with_wait();
  const File file(profile);
  CHECK(file.weights() == Weights{{"main;work", 2}, {"main;sleep;[waiting]", 1000}});
  CHECK(file.weights(false, 300, 400) == Weights{{"main;sleep;[waiting]", 100}});
  CHECK(file.get<std::string>("/meta/categories/5/name") == "Idle");

  const File part(profile, {.from_seconds = 0.3, .to_seconds = 0.4});
  CHECK(part.weights(false, 300, 400) == Weights{{"main;sleep;[waiting]", 100}});
  CHECK(part.get<double>("/meta/profilingStartTime") == 300);
  CHECK(part.get<double>("/meta/profilingEndTime") == 400);

  CHECK(File(profile, {.measure = Measure::Running}).weights() == Weights{{"main;work", 2}});
  const File waiting(profile, {.measure = Measure::Waiting});
  CHECK(waiting.weights() == Weights{{"main;sleep;[waiting]", 1000}});
  CHECK(waiting.get<std::string>("/meta/categories/5/name") == "Waiting");
}

TEST_CASE("a day of waiting keeps the Firefox export small") {
  Profile profile = with_wait();
  profile.samples.back().time = profile.totals.duration = 24h;
  profile.samples.back().value = Nanoseconds(24h).count();
  CHECK(to_firefox(Selection(profile, {})).bytes.size() < 4'000'000);
}

TEST_CASE("a timed call is a marker, which says that others were not kept") {
  const Profile profile = with_timed_call(Tid{100});
  const File file(profile);
  CHECK(file.text(file.at("/threads/0/markers/name/0")) == "run");
  CHECK(file.get<double>("/threads/0/markers/startTime/0") == 3);
  CHECK(file.get<double>("/threads/0/markers/endTime/0") == 7);
  CHECK(file.get<double>("/threads/0/markers/data/0/latency") == 3.5);
  CHECK_THAT(file.text(file.at("/threads/0/markers/data/0/kept")), Contains("slowest 1 of 10"));
  CHECK_THAT(to_firefox(Selection(profile, {})).notes.at(0), Contains("slowest 1 of 10"));
}

TEST_CASE("a timed call of a thread that was never sampled gets a track of its own") {
  const File file(with_timed_call(Tid{7}));
  CHECK(file.get<int>("/threads/0/markers/length") == 0);
  CHECK(file.get<std::string>("/threads/1/name") == "thread 7");
  CHECK(file.get<int>("/threads/1/markers/length") == 1);
  CHECK(file.get<int>("/meta/initialSelectedThreads/0") == 1);
}

TEST_CASE("processes and threads that had the same IDs stay apart in the Firefox export, each with its calls") {
  Merger merger;
  for (const char* name : {"first", "second"}) merger.add(with_timed_call(Tid{100}), name);
  merger.finish();
  const File file(merger.result());
  for (const auto& [thread, id, start] : {std::tuple("/threads/0", "100", 3), {"/threads/1", "100.1", 13}}) {
    CHECK(file.get<std::string>(thread + std::string("/pid")) == id);
    CHECK(file.get<std::string>(thread + std::string("/tid")) == id);
    CHECK(file.get<bool>(thread + std::string("/isMainThread")));
    CHECK(file.get<std::vector<int>>(thread + std::string("/markers/startTime")) == std::vector{start});
  }
}

TEST_CASE("the Firefox export identifies binaries as symbol servers do") {
  Profile profile = profile_of({{"main;libfx.so!run;fx.dll!run", 1}});
  profile.modules[ModuleId{1}].origin = ElfOrigin{.build_id = "00112233445566778899aabbccddeeff01020304"};
  const std::string guid = "0123456789ABCDEF0123456789ABCDEF";
  profile.modules[ModuleId{2}].origin =
      PeOrigin{.timestamp = 0xabc, .image_size = 0x1f000, .pdb = {guid, 26, R"(C:\out\fx.pdb)"}};
  const File file(profile);
  CHECK(file.get<std::string>("/libs/1/breakpadId") == "33221100554477668899AABBCCDDEEFF0");
  CHECK(file.get<std::string>("/libs/2/breakpadId") == guid + "1a");
  CHECK(file.get<std::string>("/libs/2/debugName") == "fx.pdb");
  CHECK(file.get<std::string>("/libs/2/codeId") == "00000ABC1f000");

  // The addresses of a program that is not PIE would mean other code to a server.
  CHECK_FALSE(file.get<std::string>("/libs/0/breakpadId").empty());
  profile.frames[FrameId{}].address = 0x401000;
  CHECK(File(profile).get<std::string>("/libs/0/breakpadId").empty());
}

TEST_CASE("names that are not UTF-8 are escaped in the Firefox export") {
  Profile profile = profile_of({{"caf\xe9@caf\xe9!caf\xe9", 1}});
  profile.processes[ProcessId{}].name = profile.info.command[0] = "caf\xe9";
  CHECK(File(profile).weights() == Weights{{R"(caf\xe9)", 1}});
}

TEST_CASE("a Firefox export with nothing in it is an error") {
  const Profile profile = with_timed_call(Tid{100});
  CHECK_THROWS_WITH(to_firefox(Selection(profile, {.from_seconds = 0.0081, .to_seconds = 0.0082})),
                    Contains("no sample or timed call"));
}

}  // namespace
}  // namespace prof::test
