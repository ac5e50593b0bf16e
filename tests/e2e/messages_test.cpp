// Messages that must name the true cause, and a next step that works as it is printed.

#include <elf.h>

#include <cstddef>
#include <filesystem>

#include "tests/e2e/built_library.h"
#include "tests/support/profiles.h"
#include "tests/support/web_server.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

std::string small_recording() { return recording_of(profile_of({{"main;liba.so!mix", 600}})); }

ON_BOTH_SYSTEMS("a command in a hint names the recording that is being read") {
  write_text(bench / "my run.data", small_recording());
  CHECK_THAT(bench.run_prof({"report", "my run.data", "--from", "50"}).err,
             Contains("`prof report \"my run.data\" --view summary`"));
  CHECK_THAT(bench.run_prof({"my run.data"}).err, Contains("`prof report \"my run.data\"`"));
  CHECK_THAT(bench.run_prof({"a$b.data"}).err, Contains("`prof report 'a$b.data'`"));
  CHECK_THAT(bench.run_prof({"annotate", "absent.data"}).err, Contains("cannot open 'absent.data'"));
}

ON_BOTH_SYSTEMS("a file without samples is blamed on its real fault") {
  write_text(bench / "prof.data", small_recording().substr(0, 60));
  CHECK_THAT(bench.run_prof({"report"}).err, Contains("what can be read of") && !Contains("CPU time"));
  write_text(bench / "prof.data", "# PROFILING notes, which are no recording\n");
  CHECK_THAT(bench.run_prof({"report"}).err, Contains("is not a prof recording"));
}

TEST_CASE("a busy target that is too short for the rate is not called idle") {
  const Workbench bench;
  bench.output(Arguments{"record", "-F", "1", "--"} + bench.host({"load", bench.plugin(), "run", "0.2"}));
  CHECK_THAT(bench.run_prof({"report"}).err, Contains("too little for a sample at 1 Hz"));
}

TEST_CASE("call counts do not hide that a time was never recorded, and a merge says when it drops them") {
  const Workbench bench;
  write_text(bench / "plain.data", small_recording());
  bench.record({"load", bench.plugin(), "rounds", "300"}, {"--count-calls", "plugin", "--function", "six"});
  CHECK_THAT(bench.run_prof({"report", "--time", "waiting"}).err, Contains("record with --wall"));
  CHECK(bench.run_prof({"report", "--from", "500"}).status == 1);
  CHECK_THAT(bench.run_prof({"diff", "prof.data", "prof.data", "--per", "three"}).err, Contains("--count-calls"));
  CHECK_THAT(bench.run_prof({"merge", "prof.data", "plain.data", "-o", "both.data"}).err, Contains("were left out"));
  CHECK_THAT(bench.run_prof({"report", "both.data", "--view", "calls"}).err, Contains("were left out"));
}

TEST_CASE("a note on calls that were not counted gives the true cause") {
  const Workbench bench;
  const auto notes = [&](const Arguments& options) {
    return bench
        .run_prof(Arguments{"record", "--count-calls", "plugin"} + options + Arguments{"--"} +
                  bench.host({"load", bench.plugin(), "rounds", "20"}))
        .err;
  };
  CHECK_THAT(notes({"--paused"}), Contains("calls are not counted: the recording was paused throughout"));
  CHECK_THAT(notes({"--function", "absent", "--exclude-function", "other"}), Contains("matches absent"));
}

TEST_CASE("advice for a binary does not tell to update a recording") {
  const Workbench bench;
  std::filesystem::copy_file(bench.plugin(), bench / "libp.so");
  output_of(
      {"sh", "-c",
       "objcopy --only-keep-debug libp.so p.debug && objcopy -g --add-gnu-debuglink=p.debug libp.so && rm p.debug"},
      bench.path());
  CHECK_THAT(bench.output({"symbols", "libp.so"}), Contains("prof symbols libp.so --symbol-path"));
}

TEST_CASE("a thread can be typed as an error lists it") {
  const Workbench bench;
  bench.record({"load", bench.plugin(), "run", "0.1"});
  const Json thread = bench.report({"--group-by", "thread"}).json.at("rows").at(0);
  const std::string listed = thread.at("thread").get<std::string>() + ' ' + thread.at("tid").dump();
  CHECK_THAT(bench.run_prof({"report", "--thread", "absent"}).err, Contains(listed));
  CHECK(bench.report({"--thread", listed}).has("::six"));
}

TEST_CASE("doctor --verify does not take a missing temporary folder for a fault of prof's") {
  const Workbench bench;
  const Outcome outcome = run(Arguments{"env", "TMPDIR=" + bench / "absent"} + bench.prof({"doctor", "--verify"}));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("set TMPDIR") && !Contains("report"));
}

ON_BOTH_SYSTEMS("a command that cannot be run is told from a folder, a script and a quoted line") {
  std::filesystem::create_directory(bench / "folder");
  write_text(bench / "script.py", "print(1)\n");
  CHECK_THAT(bench.run_prof({"record", "--", "./folder"}).err, Contains("it is a folder"));
  CHECK_THAT(bench.run_prof({"record", "--", "./script.py"}).err, Contains("`prof record -- python ./script.py`"));
  CHECK_THAT(bench.run_prof({"record", "--", "absent run 1"}).err, Contains("leave out the quotes"));
}

TEST_CASE("a script with Windows' line endings is not said to lack its interpreter") {
  const Workbench bench;
  write_text(bench / "script", "#!/bin/sh\r\n");
  std::filesystem::permissions(bench / "script", std::filesystem::perms::owner_all);
  CHECK_THAT(bench.run_prof({"record", "--", "./script"}).err, Contains("carriage return"));
}

TEST_CASE("a program that lacks a DLL is said to", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  build(bench,
        "echo 'int f(void) { return 0; }' >f.c; echo 'int f(void); int main(void) { return f(); }' >main.c; "
        "x86_64-w64-mingw32-gcc-posix -shared f.c -o elsewhere/needed.dll; "
        "x86_64-w64-mingw32-gcc-posix main.c elsewhere/needed.dll -o needy.exe");
  CHECK_THAT(bench.run_prof({"record", "--", "needy.exe"}).err, Contains("a DLL that it needs was not found"));
  std::filesystem::copy_file(bench / "elsewhere/needed.dll", bench / "needed.dll");
  CHECK(bench.run_prof({"record", "--", "needy.exe"}).status == 0);
}

ON_BOTH_SYSTEMS("a recording that went to a device is not offered for a report") {
  const Outcome outcome = bench.run_prof(Arguments{"record", "-o", bench.is_wine() ? "nul" : "/dev/null", "--"} +
                                         bench.host_for_prof({"load", bench.plugin(), "run", "0.2"}));
  CHECK_THAT(outcome.err, Contains("wrote") && !Contains("prof report"));
}

TEST_CASE("a lack of open files is not blamed on another recorder") {
  need_tools({"prlimit"});
  const Workbench bench;
  for (const char* limit : {"--nofile=4", "--nofile=5", "--nofile=6"}) {
    CHECK_THAT(run(Arguments{"prlimit", limit} + bench.prof({"record", "--", "true"}), bench.path()).err,
               !Contains("another prof"));
  }
}

ON_BOTH_SYSTEMS("the advice for a cache that cannot be written works as it is printed") {
  build(bench, "msvc -g; mv p.pdb served; touch file");
  const std::string pdb = read_text(bench / "served");
  const WebServer server(
      [&](const std::string&, const WebServer::Send& send) { send(WebServer::reply("200 OK", pdb)); });
  const Arguments unwritable{"--symbol-path", "srv*file*" + server.url()};
  const std::string cure = "srv*DIR*" + server.url();
  CHECK_THAT(verdict(bench, unwritable).at("advice").get<std::string>(), Contains("--symbol-path \"" + cure + '"'));
  CHECK(verdict(bench, unwritable + Arguments{"--symbol-path", cure}).at("status") == "full");
}

TEST_CASE("a server that hangs up or redirects to half a URL is described so", "[wine]") {
  const Workbench bench(Workbench::System::Wine);
  build(bench, "msvc -g; rm p.pdb");
  const WebServer server([](const std::string& path, const WebServer::Send& send) {
    if (path.starts_with("/half")) send(WebServer::reply("302 Found", "", "Location: ../other\r\n"));
  });
  const auto reason = [&](const std::string& path) {
    return verdict(bench, {"--symbol-path", "srv*store*" + server.url() + path})
        .at("tried")
        .back()
        .at("reason")
        .get<std::string>();
  };
  CHECK_THAT(reason("/half"), Contains("redirects to '../other'"));
  CHECK_THAT(reason("/silent"), Contains("no HTTP answer"));
}

TEST_CASE("a Windows program that Linux cannot run is not given to the shell") {
  const Workbench bench;
  write_text(bench / "host.exe", "MZ\necho it ran as a script\n");
  std::filesystem::permissions(bench / "host.exe", std::filesystem::perms::owner_all);
  const Outcome outcome = bench.run_prof({"record", "--", "./host.exe"});
  CHECK(outcome.status == 126);
  CHECK_THAT(outcome.err, Contains("record it with prof.exe"));
}

TEST_CASE("a program for another processor is not given to the shell, wherever it is found") {
  const Workbench bench;
  std::string program = read_text(workload("host"));
  program.replace(offsetof(Elf64_Ehdr, e_machine), 2, "\xff\xfe");  // one that no emulator is registered for
  write_text(bench / "foreign", program);
  std::filesystem::permissions(bench / "foreign", std::filesystem::perms::owner_all);
  const Outcome outcome = run(
      Arguments{"env", "PATH=/absent:" + bench.path()} + bench.prof({"record", "--", GENERATE("./foreign", "foreign")}),
      bench.path());
  CHECK(outcome.status == 126);
  CHECK_THAT(outcome.err, Contains("not a program for x86 Linux"));
}

TEST_CASE("a limit on the size of files is not taken for a full disk") {
  need_tools({"prlimit"});
  const Workbench bench;
  const Arguments limited{"sh", "-c", R"(prlimit --fsize=100 "$@" 2>&1 | cat)", "sh"};
  CHECK_THAT(
      run(limited + bench.prof({"record", "--"}) + bench.host({"load", bench.plugin(), "run", "0.1"}), bench.path())
          .out,
      Contains("ulimit -f") && !Contains("free some space"));
}

TEST_CASE("a command in a recorder's note names its recording") {
  const Workbench bench;
  const Arguments record{"record", "-o", "own.data", "--count-calls", "plugin", "--function", "absent", "--"};
  CHECK_THAT(bench.run_prof(record + bench.host({"load", bench.plugin(), "rounds", "20"})).err,
             Contains("`prof report own.data --all-functions`"));
}

TEST_CASE("a kernel that was not sampled, and a browser that is missing, are named as causes") {
  const Workbench bench;
  Profile profile = profile_of({{"main", 5}});
  profile.info.covers_kernel = false;
  write_text(bench / "prof.data", recording_of(profile));
  CHECK_THAT(bench.run_prof({"report", "--module", "vmlinux"}).err, Contains("the kernel was not sampled"));
  CHECK_THAT(run(Arguments{"env", "BROWSER=absent"} + bench.prof({"report", "--open"}), bench.path()).err,
             Contains("'absent', which BROWSER names"));
}

}  // namespace
}  // namespace prof::test
