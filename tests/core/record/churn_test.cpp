// What the recorder keeps of threads, processes and libraries that have gone.

#include "core/record/known_sources.h"
#include "core/record/recorder.h"
#include "core/store/reader.h"
#include "core/store/writer.h"
#include "symbolize/unwind/make_unwinder.h"
#include "tests/support/catch.h"
#include "tests/support/named_source.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("ended threads and processes leave the recorder's memory, and each is whole in the file") {
  constexpr std::uint32_t children = 10'000;
  constexpr Pid host{1};
  Profile profile;
  Recorder recorder(profile, make_unwinder(), {});
  MemorySink file;
  store::Writer writer(file);
  recorder.handle({{}, ProcessStarted{host, "1"}});
  for (std::uint32_t id = 2; id < 2 + children; ++id) {
    const TimePoint time(id * 1ms);
    const Pid pid = id % 2 == 0 ? Pid{id} : host;
    if (pid != host) recorder.handle({time, ProcessStarted{pid, std::to_string(id)}});
    recorder.handle({time, ThreadStarted{pid, Tid{id}, "thread " + std::to_string(id)}});
    recorder.handle({time, Sampled{pid, Tid{id}, running_time, id}});
    recorder.handle({time, Sampled{host, Tid{1}, running_time, 1}});
    recorder.handle({time, ThreadEnded{pid, Tid{id}}});
    if (pid != host) recorder.handle({time, ProcessEnded{pid}});
    if (id % 100 != 1) continue;
    recorder.handle({time, CpuUsed{}});
    writer.renumber(recorder.take_reused_task_ids());
    writer.append_so_far(profile);
    profile.samples.clear();
    recorder.recycle_task_ids();
  }
  writer.finish();
  CHECK(profile.threads.size() < 1500);
  CHECK(profile.processes.size() < 1500);

  const Profile read = store::parse(file.bytes, "file").profile;
  CHECK(read.threads.size() == children + 1);
  CHECK(read.processes.size() == children / 2 + 1);
  CHECK(read.samples.size() == std::size_t{2} * children);
  CHECK(std::ranges::all_of(read.samples, [&](const Sample& sample) {
    const Thread& thread = read.threads[sample.thread];
    return number(thread.tid) == sample.value &&
           read.processes[thread.process].name == std::to_string(sample.value % 2 == 0 ? sample.value : 1);
  }));
}

TEST_CASE("a library is let go some time after it was unmapped, unless it has been on a stack") {
  constexpr Pid pid{1};
  Profile profile;
  Recorder recorder(profile, make_unwinder(), {});
  KnownSources<std::string> known;
  for (const std::string name : {"sampled", "idle", "mapped"}) {
    recorder.handle({{}, CodeMapped{pid, {0x1000, 0x2000, 0, known.add(name, std::make_shared<NamedSource>(name))}}});
    ThreadSnapshot snapshot;
    snapshot.registers[Register::Rip] = 0x1800;
    if (name == "sampled") recorder.handle({{}, Sampled{pid, Tid{1}, running_time, 1, CapturedStack{snapshot}}});
  }
  recorder.handle({TimePoint(1s), CpuUsed{}});
  CHECK(known.find("idle"));
  recorder.handle({TimePoint(10s), CpuUsed{}});
  CHECK_FALSE(known.find("idle"));
  CHECK(known.find("sampled"));
  CHECK(known.find("mapped"));
  CHECK(known.has_fewer_than(3));
}

TEST_CASE("helpers join a recorder that is busy, up to the limit, and leave one that is not") {
  std::vector<std::size_t> counts{0};
  for (const double busy_share : {0.5, 0.9, 0.9, 0.9, 0.5, 0.1, 0.1, 0.1})
    counts.push_back(helpers_for_load(counts.back(), busy_share, 5));
  CHECK(counts == std::vector<std::size_t>{0, 0, 1, 3, 5, 5, 2, 1, 0});
}

}  // namespace
}  // namespace prof::test
