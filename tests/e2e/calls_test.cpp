#include <catch2/catch.hpp>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/support/addresses.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

using Catch::Matchers::Contains;
using namespace std::chrono_literals;

void need_probes(const Workbench& bench) {
  if (!bench.is_wine()) need_root("to place uprobes");
}

std::string counted(const Workbench& bench, const char* dll = "counted_mingw.dll") {
  return bench.is_wine() ? "Z:" + workload(std::string("pe/") + dll) : workload("libcounted.so");
}

// -1 if it has no count.
std::int64_t calls_to(const Report& report, const std::string& function) {
  for (const Json& row : report.json.at("rows")) {
    if (row.at("function") == function && row.at("calls").is_number()) return row.at("calls");
  }
  return -1;
}

void check_rounds(const Report& report, int rounds) {
  for (const auto& [function, each] : {std::pair("plugin_round", 1),
                                       {"fibonacci", 15},
                                       {"steady", 1},
                                       {"starts_with_call", 1},
                                       {"tail_caller", 1},
                                       {"leaf", 2},
                                       {"never", 0}}) {
    CAPTURE(function);
    CHECK(calls_to(report, function) == each * rounds);
  }
}

ON_BOTH_SYSTEMS("counts are exact with threads, recursion, exceptions and a plugin that is loaded again") {
  need_probes(bench);
  Program bystander(bench.host({"load", counted(bench), "pid", "bursts", "100000"}));
  Workbench::pid_of(bystander);
  for (const char* dll : {"counted_mingw.dll", "counted_msvc.dll"}) {
    const std::string library = counted(bench, dll);
    bench.record({"sleep", "0.2", "load", library, "parallel", "4", "200", "unload", "load", library, "rounds", "100"},
                 {"--count-calls", "*counted*"});
    const Report report = bench.report({"--view", "calls"});
    check_rounds(report, 900);
    CHECK(report.json.at("counted_from_first_call") == true);
    if (library.find("msvc") == std::string::npos) CHECK(calls_to(report, "thrower") == 900);
    CHECK_FALSE(report.has(".cold"));
  }
  CHECK_THAT(bench.output({"report", "--view", "gprof"}), Contains(" 13500 "));
  CHECK_THAT(bench.output({"report", "--view", "calls", "--to", "100"}), Contains("left blank") && !Contains("13500"));
}

// The counted plugin's code as a host has it in memory. A uprobe and a patch both change it, so this shows whether
// probes are in place without asking prof. It assumes that none are when it is made.
class PluginCode {
 public:
  PluginCode(const Workbench& bench, const Program& host) : folder_("/proc/" + std::to_string(host.pid())) {
    const std::string file = workload(bench.is_wine() ? "pe/counted_mingw.dll" : "libcounted.so");
    const std::string maps = read_text(folder_ + "/maps");
    const std::size_t first_mention = maps.find(std::filesystem::path(file).filename());
    REQUIRE(first_mention != std::string::npos);
    const std::uint64_t base = std::stoull(maps.substr(maps.rfind('\n', first_mention) + 1), nullptr, 16);
    const AddressRange text = text_section(file);
    range_ = AddressRange::sized(base + text.start, text.size());
    original_ = read();
  }

  bool has_probes() const { return read() != original_; }

  void await_probes() const {
    for (const auto deadline = std::chrono::steady_clock::now() + 1min; !has_probes();) {
      if (std::chrono::steady_clock::now() > deadline) FAIL("no probe was placed");
      std::this_thread::sleep_for(10ms);
    }
  }

 private:
  std::string read() const {
    std::ifstream memory(folder_ + "/mem", std::ios::binary);
    std::string bytes(range_.size(), '\0');
    memory.seekg(static_cast<std::streamoff>(range_.start)).read(bytes.data(), std::ssize(bytes));
    if (!memory) FAIL("the host's memory cannot be read, so it has probably ended");
    return bytes;
  }

  std::string folder_;
  AddressRange range_;
  std::string original_;
};

ON_BOTH_SYSTEMS("an attached host is counted for a stated interval, and then has its own code back") {
  need_probes(bench);
  Program host(bench.host({"load", counted(bench), "pid", "await", "go", "rounds", "300", "say", "counted", "threads",
                           "2", "600"}),
               bench.path());
  const std::string pid = Workbench::pid_of(host);
  const PluginCode code(bench, host);
  Program recorder(bench.prof({"record", "-p", pid, "--count-calls", "*counted*"}), bench.path());
  bench.await_recording();
  code.await_probes();
  std::this_thread::sleep_for(500ms);  // the first has been placed, but perhaps not the last
  bench.touch("go");
  host.wait_for_output("counted");
  bench.output({"control", "stop"});
  const Report report = bench.report({"--view", "calls"});
  CHECK(calls_to(report, "plugin_round") >= 300);
  CHECK(report.json.at("counted_from_first_call") == false);
  CHECK(report.json.at("counted_intervals").size() == 1);
  CHECK(recorder.wait().status == 0);
  CHECK_FALSE(code.has_probes());
}

ON_BOTH_SYSTEMS("a host runs on if prof is killed while its threads are passing through probes") {
  need_probes(bench);
  Program host(bench.host({"load", counted(bench), "pid", "await", "go", "rounds", "300", "say", "begun", "threads",
                           "2", "1.5", "say", "survived"}),
               bench.path());
  const std::string pid = Workbench::pid_of(host);
  const PluginCode code(bench, host);
  Program recorder(bench.prof({"record", "-p", pid, "--count-calls", "*counted*"}), bench.path());
  code.await_probes();
  bench.touch("go");
  host.wait_for_output("begun");
  std::this_thread::sleep_for(200ms);

  REQUIRE(code.has_probes());
  recorder.signal(SIGKILL);
  REQUIRE_THAT(host.out(), !Contains("survived"));
  CHECK(recorder.wait().status == 128 + SIGKILL);
  CHECK(host.wait().status == 0);
  CHECK_THAT(host.out(), Contains("survived"));
}

ON_BOTH_SYSTEMS("a host runs on if prof is killed at any stage of attaching to count its calls") {
  need_probes(bench);
  Program host(bench.host({"load", counted(bench), "pid", "threads", "2", "1.5", "say", "survived"}), bench.path());
  const std::string pid = Workbench::pid_of(host);
  for (int wait = 200; host.is_running(); wait += 130) {
    const Program doomed(bench.prof({"record", "-p", pid, "--count-calls", "*counted*"}), bench.path());
    std::this_thread::sleep_for(std::chrono::milliseconds(wait));
  }
  CHECK(host.wait().status == 0);
  CHECK_THAT(host.out(), Contains("survived"));
}

ON_BOTH_SYSTEMS("when there is nothing to count, prof says why and keeps the samples") {
  need_probes(bench);
  const Arguments words{"load", bench.plugin(), "run", "0.2"};
  CHECK_THAT(bench.record(words, {"--count-calls", "absent"}).err, Contains("no sampled process had absent"));
  CHECK_THAT(bench.record(words, {"--count-calls", bench.plugin_name(), "--function", "zz*"}).err,
             Contains("matches zz*"));
  CHECK(bench.report().has("::six"));
  if (bench.is_wine())
    CHECK_THAT(bench.run_prof({"record", "--time-calls", "x", "-p", "4"}).err, Contains("--count-calls"));
  if (bench.is_wine()) CHECK_THAT(bench.record(words, {"--count-calls", "host"}).err, Contains("no function symbols"));
}

TEST_CASE("without the privilege for uprobes the command is not started") {
  const Workbench bench;
  const OrdinaryUser user(bench);
  const Outcome outcome =
      run(OrdinaryUser::command({"./prof", "record", "--count-calls", "plugin", "--", "./host", "say", "ran"}),
          bench.path());
  CHECK(outcome.status == 125);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, Contains("CAP_BPF and CAP_PERFMON"));
}

TEST_CASE("timed calls are those that returned, with arcs, and the probes' cost apart") {
  need_tools({"gprof"});
  const Workbench bench;
  need_probes(bench);
  const Outcome outcome = bench.record({"load", counted(bench), "parallel", "2", "4000"}, {"--time-calls", "counted"});
  CHECK_THAT(outcome.err, Contains("--exclude-function 'fibonacci'"));
  const Report report = bench.report({"--view", "calls"});
  check_rounds(report, 8000);
  CHECK(report.row("thrower").at("latency_us").at("count") == 6000);
  for (const char* function : {"catcher", "fibonacci", "plugin_round"}) {
    CAPTURE(function);
    CHECK(report.row(function).at("latency_us").is_null());
    CHECK_THAT(report.row(function).at("not_timed").get<std::string>(), Contains("cost too much"));
  }
  CHECK(report.row("steady").at("latency_us").at("p50") > report.row("leaf").at("latency_us").at("p50"));
  CHECK(bench.report().sum("self_seconds", "[probes]") > 30 * report.sum("total_seconds", "fibonacci"));
  CHECK_THAT(bench.output({"report", "--view", "calls"}), Contains("####"));

  bench.output({"export", "--format", "gmon", "--module", "counted", "-o", "gmon.out"});
  CHECK_THAT(output_of({"gprof", "-b", "-q", counted(bench), "gmon.out"}, bench.path()), Contains("8000+112000"));
  CHECK_THAT(bench.output({"diff", "prof.data", "prof.data", "--per", "steady"}),
             Contains("for each call to steady") && Contains("8000 > 8000"));
}

TEST_CASE("a call is timed to its end, also through a tail jump or a catch") {
  const Workbench bench;
  need_probes(bench);
  bench.record({"load", counted(bench), "use", "rarely_slow", "rounds", "400", "use", "plugin_round", "rounds", "100"},
               {"--time-calls", "counted", "--function", "rarely_slow", "--function", "catcher"});
  const Report report = bench.report({"--view", "calls"});
  CHECK(report.row("catcher").at("latency_us").at("count") == 100);
  const Json latency = report.row("rarely_slow").at("latency_us");
  CHECK(latency.at("count") == 400);
  CHECK(latency.at("p999").get<double>() > 100 * latency.at("p50").get<double>());
}

TEST_CASE("a table of constants inside an assembly function is left as it is") {
  const Workbench bench;
  need_probes(bench);
  // The host is aborted if a byte of it differs.
  bench.record({"load", workload("libstacks.so"), "use", "checks_own_table", "rounds", "50"},
               {"--time-calls", "stacks"});
  CHECK(bench.report({"--view", "calls"}).row("checks_own_table").at("latency_us").at("count") == 50);
}

ON_BOTH_SYSTEMS("a computed goto runs as it does alone, and an excluded function gets no probe") {
  need_probes(bench);
  bench.record({"load", counted(bench), "use", "interpret", "rounds", "100", "use", "plugin_round", "rounds", "10"},
               {"--count-calls", "*counted*", "--exclude-function", "fib*"});
  const Report report = bench.report({"--view", "calls"});
  CHECK(calls_to(report, "interpret") == 100);
  CHECK_THAT(report.row("run_program").at("not_counted").get<std::string>(), Contains("into its first bytes"));
  CHECK(calls_to(report, "steady") == 10);
  CHECK(calls_to(report, "fibonacci") == -1);
}

TEST_CASE("the time of hosts that were too short to be counted is not divided by the others' calls") {
  const Workbench bench;
  need_probes(bench);
  const Arguments work{"load", bench.plugin(), "rounds", "100"};
  Arguments children;
  for (int child = 0; child < 12; ++child) children = children + Arguments{"child"} + work + Arguments{"end"};
  bench.record(children, {"--count-calls", "plugin"});
  const Json six = bench.report({"--view", "calls"}).row("six");
  CHECK(six.at("calls_complete") == (six.at("calls") == 1200));

  bench.record({"load", bench.plugin(), "rounds", "300"}, {"--count-calls", "plugin"});
  CHECK(bench.report({"--view", "calls"}).row("six").at("calls_complete") == true);
  bench.output({"diff", "prof.data", "prof.data.old", "--per", "six", "--fail-above", "100"});
}

TEST_CASE("on an old kernel's perf uprobes the counts are the same, for up to 50 functions") {
  const Workbench bench;
  need_probes(bench);
  const auto record = [&](const char* module) {
    return run(
        Arguments{"env", "PROF_UPROBES=perf"} + bench.prof(Arguments{"record", "--count-calls", module, "--"} +
                                                           bench.host({"load", counted(bench), "parallel", "4", "50"})),
        bench.path());
  };
  record("counted");
  check_rounds(bench.report({"--view", "calls"}), 200);
  CHECK_THAT(record("libgcc_s").err, Contains("at most 50 with --function"));
}

TEST_CASE("zlib's counts under Python are callgrind's") {
  need_tools({"valgrind"});
  need_file("/usr/bin/python3", "the package python3");
  const Workbench bench;
  need_probes(bench);
  const Arguments python{"/usr/bin/python3", "-S", "-c",
                         "import zlib\nfor n in range(40): zlib.decompress(zlib.compress(bytes(range(256)) * 50 * n))"};
  bench.output(Arguments{"record", "--count-calls", "libz", "--"} + python);
  output_of(Arguments{"valgrind", "--tool=callgrind", "--compress-strings=no", "--callgrind-out-file=cg"} + python,
            bench.path());
  std::map<std::string, std::int64_t> truth;
  std::istringstream lines(read_text(bench / "cg"));
  std::string callee;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("cfn=")) callee = line.substr(4, line.find_first_of("@'") - 4);
    if (line.starts_with("calls=")) truth[callee] += std::stoll(line.substr(6));
  }
  const Report report = bench.report({"--view", "calls"});
  for (const char* function :
       {"deflate", "inflate", "adler32", "adler32_z", "deflateInit2_", "deflateEnd", "inflateEnd", "crc32"}) {
    CAPTURE(function);
    CHECK(calls_to(report, function) == truth[function]);
  }
  CHECK(truth["deflate"] >= 40);
}

TEST_CASE("with every function of Debian's zlib1.dll patched, its host's output is the same", "[wine]") {
  need_file("/usr/x86_64-w64-mingw32/lib/zlib1.dll", "the package libz-mingw-w64");
  const Workbench bench(Workbench::System::Wine);
  std::filesystem::copy_file("/usr/x86_64-w64-mingw32/lib/zlib1.dll", bench / "zlib1.dll");
  write_text(bench / "z.c", R"(#include <stdio.h>
    #include <zlib.h>
    static unsigned char a[99999], b[199999];
    int main(void) {
      for (int level = 0; level < 10; ++level) {
        uLongf packed = sizeof b, size = sizeof a;
        for (int at = 0; at < 99999; ++at) a[at] = at * at >> level;
        compress2(b, &packed, a, size, level);
        printf("%d %lu %lx\n", uncompress(a, &size, b, packed), packed, crc32(0, b, packed));
      }
    })");
  output_of({"x86_64-w64-mingw32-gcc-posix", "z.c", "zlib1.dll", "-o", "z.exe"}, bench.path());
  CHECK(bench.output({"record", "--count-calls", "zlib1", "--", "z.exe"}) ==
        output_of({"wine", "z.exe"}, bench.path()));
  CHECK(calls_to(bench.report({"--view", "calls"}), "compress2") == 10);
}

}  // namespace
}  // namespace prof::test
