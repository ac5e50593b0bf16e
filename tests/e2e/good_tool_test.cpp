// What a launched command inherits and leaves behind, and what can happen to a recording's file.

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "core/base/text/replace.h"
#include "core/export/gzip.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

TEST_CASE("a command inherits the signals, limits and streams that prof did, and its status comes back") {
  need_tools({"grep", "ls"});
  const Workbench bench;
  const Arguments given{"env", "--ignore-signal=CHLD,PIPE", "--block-signal=INT,USR1", "prlimit", "--nofile=200:"};
  const Arguments record = bench.prof({"record", "--sampler", GENERATE("perf", "ptrace"), "--"});
  const Arguments show{"grep", "-hE", "^Sig(Blk|Ign)|^Umask|open files", "/proc/self/status", "/proc/self/limits"};
  CHECK(output_of(given + record + show, bench.path()) == output_of(given + show));
  CHECK(run(given + record + bench.host({"exit", "7"}), bench.path()).status == 7);

  const Arguments closed{"bash", "-c", R"(exec "$@" <&- >&- 2>&-)", "bash"};
  const Arguments is_closed{"test", "!", "-e", "/proc/self/fd/0", "-a", "!", "-e", "/proc/self/fd/2"};
  CHECK(run(closed + record + is_closed, bench.path()).status == 0);
  CHECK(
      run(closed + record + bench.host({"say", "hello", "load", bench.plugin(), "run", "0.1"}), bench.path()).status ==
      0);
  CHECK_THAT(read_text(bench / "prof.data"), !Contains("prof: ") && !Contains("warning"));
  CHECK_THAT(bench.run_prof({"report"}).err, !Contains("prof.data"));
  CHECK(run(closed + bench.prof({"report"}), bench.path()).status == 1);
}

TEST_CASE("a command gets the state that an exec keeps and a fork does not") {
  const Workbench bench;
  const Arguments set{workload("exec_state"), "set"};
  const Arguments show{workload("exec_state"), "show"};
  const std::string alone = output_of(set + show);
  REQUIRE_THAT(alone, Contains("alarm: 1") && Contains("subreaper: 1") && Contains("SIGUSR1 pending: 1"));
  const Arguments options =
      GENERATE(Arguments{"--sampler", "perf"}, Arguments{"--sampler", "ptrace"}, Arguments{"-d", "60", "--kill"});
  CHECK(output_of(set + bench.prof(Arguments{"record"} + options + Arguments{"--"}) + show, bench.path()) == alone);
}

TEST_CASE("a signal to the process group that the command handles does not end prof") {
  need_tools({"setsid", "sh"});
  const Workbench bench;
  const std::string script = fmt::format("trap 'exit 9' {0}; kill -{0} 0", GENERATE("QUIT", "USR1", "USR2"));
  const Outcome outcome =
      run(Arguments{"setsid", "--wait", "env", "--default-signal"} + bench.prof({"record", "--", "sh", "-c", script}),
          bench.path());
  CHECK(outcome.status == 9);
  CHECK_THAT(outcome.err, Contains("wrote prof.data"));
}

TEST_CASE("a recording that goes to a standard stream has that stream to itself") {
  const Workbench bench;
  const Arguments host = bench.host({"say", "hello", "load", bench.plugin(), "run", "0.1", "say", "goodbye"});
  const auto record = [&](const char* script, const char* stream) {
    return run(Arguments{"sh", "-c", script, "sh"} + bench.prof({"record", "-o", stream, "--"}) + host, bench.path());
  };
  const Outcome outcome = record(GENERATE(R"("$@" >prof.data)", R"("$@" | cat >prof.data)"), "/dev/stdout");
  CHECK_THAT(outcome.err, Contains("hello") && Contains("goodbye") && !Contains("prof report"));
  CHECK_THAT(bench.run_prof({"report"}).err, !Contains("prof.data"));
  CHECK(bench.report().has("::six"));

  CHECK_THAT(record(R"("$@")", "/dev/stderr").err, Contains("standard error goes there too") && !Contains("hello"));
  CHECK_THAT(record(R"("$@" 2>&1)", "/dev/stdout").out, Contains("standard error goes there too"));
}

TEST_CASE("record --kill ends orphans too, but not the children that prof was started with") {
  need_tools({"setsid", "sleep"});
  const Workbench bench;
  // Sampling stops when the orphan exists. The first sleep becomes prof's child by the exec.
  const char* script = R"(sleep 60 & echo $! >bystander
    exec "$0" record --sampler "$1" -d 60 --kill -- sh -c '(setsid sleep 60 & echo $! >orphan); "$0" control stop & sleep 60' "$0")";
  run({"sh", "-c", script, build_path("prof"), GENERATE("perf", "ptrace")}, bench.path());
  const auto is_alive = [&](const char* name) {
    const std::string pid = std::to_string(std::stoi(read_text(bench / name)));
    return run({"grep", "-qs", "^State:.[SR]", "/proc/" + pid + "/status"}).status == 0;
  };
  CHECK(!is_alive("orphan"));
  REQUIRE(is_alive("bystander"));
  kill(std::stoi(read_text(bench / "bystander")), SIGKILL);
}

ON_BOTH_SYSTEMS("a recording that is being written is not replaced") {
  write_text(bench / "other.data", recording_of(profile_of({{"main", 1}})));
  Program recorder(bench.prof(Arguments{"record", "--"} + bench.host_for_prof({"load", bench.plugin(), "run", "0.2",
                                                                               "say", "ran", "await", "end"})),
                   bench.path());
  bench.await_recording();
  recorder.wait_for_output("ran");
  for (const Arguments& command :
       {Arguments{"symbols", "--update"}, Arguments{"merge", "other.data", "-o", "prof.data"},
        Arguments{"record", "--"} + bench.host_for_prof({"exit", "0"})}) {
    CAPTURE(command);
    const Outcome outcome = bench.run_prof(command);
    CHECK(outcome.status != 0);
    CHECK_THAT(outcome.err, Contains("is being written") && Contains("prof control stop"));
  }
  // The recorder still waits for its command, but has let go of the file.
  bench.output({"control", "stop"});
  bench.output({"symbols", "--update"});
  bench.touch("end");
  CHECK(recorder.wait().status == 0);
  CHECK(bench.report().has("::six"));
  CHECK(!std::filesystem::exists(bench / "prof.data.old"));
}

ON_BOTH_SYSTEMS("a recording that is being written is not replaced by an earlier one of another name") {
  Program recorder(bench.prof(Arguments{"record", "-o", "prof.data.old", "--"} + bench.host_for_prof({"await", "end"})),
                   bench.path());
  bench.await_recording("prof.data.old");
  bench.touch("prof.data");
  CHECK_THAT(bench.run_prof(Arguments{"record", "--"} + bench.host_for_prof({"exit", "0"})).err,
             Contains("'prof.data.old' is being written"));
  bench.touch("end");
  CHECK_THAT(recorder.wait().err, !Contains("deleted"));
}

TEST_CASE("a recording that is being written is not replaced by a user who cannot read it") {
  need_root("to record as two users");
  const Workbench bench;
  const OrdinaryUser user(bench);
  Program recorder(bench.prof(Arguments{"record", "--"} + bench.host({"await", "end"})), bench.path());
  bench.await_recording();
  const Arguments second = OrdinaryUser::command({"./prof", "record", "--", "./host", "exit", "0"});
  CHECK_THAT(run(second, bench.path()).err, Contains("is being written"));
  bench.touch("end");
  CHECK(recorder.wait().status == 0);
  CHECK(!std::filesystem::exists(bench / "prof.data.old"));
  CHECK(run(second, bench.path()).status == 0);
}

TEST_CASE("a command is found by PATHEXT, and a batch file's arguments stay text", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  write_text(bench / "show.cmd", "@echo [%1] [%2]\r\n@exit /b 7\r\n");
  const Outcome outcome = bench.run_prof({"record", "--", "show", "a&ver", "plain"});
  CHECK(outcome.status == 7);
  CHECK_THAT(outcome.out, Contains("[\"a&ver\"] [plain]") && !Contains("Windows"));
  CHECK_THAT(bench.run_prof({"record", "--", "show", "a\nver"}).err, Contains("line break"));
  write_text(bench / "text.exe", "MZ and no more");
  CHECK_THAT(bench.run_prof({"record", "--", "text"}).err, Contains("cannot run") && !Contains("%1"));
}

TEST_CASE("a command has the privileges, priority and window state that prof was given", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  const std::string helper = build_path("../windows/workloads/start_state.exe");
  const Arguments set{"wine", helper, "set"};
  const Arguments show{"Z:" + helper, "show"};
  const std::string alone = output_of(set + show, bench.path());
  REQUIRE_THAT(alone, Contains("debug privilege: 0") && Contains("priority: 8000") && Contains("window: 7"));
  CHECK(output_of(set + Arguments{"Z:" + bench.prof({}).back(), "record", "--"} + show, bench.path()) == alone);
}

TEST_CASE("prof.exe has its version, and a manifest for long paths", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  const std::string program = bench.prof({}).back();
  CHECK_THAT(output_of({"llvm-readobj-19", "--coff-resources", program}),
             Contains("VERSIONINFO") && Contains("MANIFEST"));
  const std::string bytes = read_text(program);
  CHECK(bytes.find(">true</longPathAware>") != std::string::npos);
  const std::string printed = bench.output({"--version"});
  const std::size_t start = printed.find(' ') + 1;
  std::string wide_version;
  for (const char letter : printed.substr(start, printed.find_first_of("\r\n") - start)) wide_version += {letter, '\0'};
  CHECK(bytes.find(wide_version) != std::string::npos);
}

ON_BOTH_SYSTEMS("a recording that was compressed or sent as text is known for that") {
  const std::string bytes = recording_of(profile_of({{"main", 1}}));
  const std::vector<std::pair<std::string, std::string>> cases{
      {gzip(bytes), "gzip"},
      {"PK\3\4" + bytes, "zip"},
      {"\xef\xbb\xbf" + bytes, "`tail -c +4 prof.data"},
      {bytes.substr(0, 4), "first few bytes"},
      {bytes.substr(0, 10), "first few bytes"},
      {replaced(bytes, "\n", "\r\n"), "as text"},
      {replaced(bytes, "\r\n", "\n"), "as text"},
      {std::string("\xff\xfe?\0P\0R\0O\0F\0\r\0\n\0", 16), "as text"},
      {read_text(workload("libplugin.so")), "prof symbols"}};
  for (const auto& [content, cause] : cases) {
    write_text(bench / "prof.data", content);
    CHECK_THAT(bench.run_prof({"report"}).err, Contains(cause));
  }
}

ON_BOTH_SYSTEMS("a report says why calls that were asked for were not counted") {
  bench.record({"load", bench.plugin(), "run", "0.2"}, {"--time-calls", "absent"});
  for (const Arguments& options :
       {Arguments{"--view", "calls"}, Arguments{"--view", "slow"}, Arguments{"--sort", "calls"}})
    CHECK_THAT(bench.run_prof(Arguments{"report"} + options).err,
               Contains("had absent loaded") && !Contains("record with"));
}

}  // namespace
}  // namespace prof::test
