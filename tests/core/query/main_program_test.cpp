#include "core/query/main_program.h"

#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

std::string program_of(const Profile& profile) {
  const std::optional<ModuleId> module = main_program(profile, ProcessId{});
  return module ? std::string(profile.modules[*module].name()) : "none";
}

// The first thread of a made-up profile is the main one, and its process is named "host".
TEST_CASE("the main program has the main thread's first frame, whatever the process is called") {
  CHECK(program_of(profile_of({{"ld-linux-x86-64.so.2!_start", 1},
                               {"...;libfoo.so!f", 1},
                               {"worker@libc.so.6!clone3;libfoo.so!f", 1},
                               {"python3.11!_start;libfoo.so!f", 1}})) == "python3.11");
}

TEST_CASE("without a whole stack of the main thread, the main program is found by the process's name") {
  Profile profile = profile_of({{"...;libc.so.6!poll", 1}, {"worker@libc.so.6!clone3;a-very-long-program!work", 1}});
  CHECK(program_of(profile) == "none");
  profile.processes[ProcessId{}].name = "a-very-long-pro";
  CHECK(program_of(profile) == "a-very-long-program");
}

TEST_CASE("on Windows the main program is found by name, in any case") {
  Profile profile = profile_of({{"ntdll.dll!RtlUserThreadStart;HOST.EXE!main;foo.dll!f", 1}});
  for (const ModuleId id : profile.modules.ids()) profile.modules[id].origin = PeOrigin{};
  profile.processes[ProcessId{}].name = "Host.exe";
  CHECK(program_of(profile) == "HOST.EXE");
}

TEST_CASE("the busiest process is that of the selection, not of the recording") {
  Profile profile = profile_of({{"sh!main", 9}, {"child@main;libfoo.so!f", 1}});
  const ProcessId child = profile.threads[ThreadId{1}].process = profile.processes.add({Pid{101}, "host"});
  CHECK(busiest_process(Selection(profile, {})) == ProcessId{});
  CHECK(busiest_process(Selection(profile, {.modules = {"foo"}})) == child);
}

}  // namespace
}  // namespace prof::test
