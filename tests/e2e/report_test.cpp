// Reports and exports of real recordings, and the real programs that read them.

#include <filesystem>
#include <regex>

#include "core/store/reader.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

// The number that the pattern's group matches on the line that names the function.
double number_for(const std::string& text, const std::string& pattern, const std::string& function) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex(pattern + "[^\n]*" + function)))
    FAIL(function << " is not in:\n" << text);
  return std::stod(std::regex_replace(match.str(1), std::regex(","), ""));
}

TEST_CASE("GNU gprof reads gmon.out with the right times, also past 65,535 samples in a bin") {
  const Workbench bench;
  bench.record({"load", bench.plugin(), "run", "2"});
  Profile longer = store::read(bench / "prof.data").profile;
  for (Sample& sample : longer.samples) sample.value *= 1000;
  write_text(bench / "longer.data", recording_of(longer));

  for (const char* file : {"prof.data", "longer.data"}) {
    CHECK_THAT(bench.run_prof({"export", file, "--format", "gmon", "--module", "plugin", "-o", "gmon.out"}).err,
               Contains("no arcs"));
    const std::string flat = output_of({"gprof", "-b", "-p", bench.plugin(), "gmon.out"}, bench.path());
    const Report report = bench.report({file, "--module", "plugin", "--no-inline"});
    const auto seconds = [&](const char* name) {
      const double read = number_for(flat, R"(\n *[\d.]+ +[\d.]+ +([\d.]+))", name);
      CHECK(read == Approx(report.row(name).at("self_seconds").get<double>()).margin(0.011));
      return read;
    };
    check_split(seconds("dsp::six"), seconds("dsp::three"), seconds("dsp::one"), report.samples(), 0.025);
  }
  CHECK_THAT(
      bench.run_prof({"export", "--format", "gmon", "--module", "plugin", "--sample-arcs", "-o", "gmon.out"}).err,
      Contains("they are not calls"));
  CHECK_THAT(output_of({"gprof", "-b", "-q", bench.plugin(), "gmon.out"}, bench.path()), Contains("plugin_round [1]"));
}

TEST_CASE("callgrind_annotate finds the split in the callgrind export") {
  const Workbench bench;
  bench.record({"load", bench.plugin(), "run", "1"});
  bench.output({"export", "--format", "callgrind", "--no-inline", "-o", "callgrind.out"});
  const std::string text =
      output_of({"callgrind_annotate", "--auto=no", "--inclusive=yes", "callgrind.out"}, bench.path());
  const auto time = [&](const char* name) { return number_for(text, R"(\n *([\d,]+) \()", name); };
  check_split(time("dsp::six"), time("dsp::three"), time("dsp::one"), 1000, 0.025);
  CHECK_THAT(read_text(bench / "callgrind.out"), Contains("count was not measured"));
}

ON_BOTH_SYSTEMS("diff finds the function that a rebuild slowed, and --fail-above trips") {
  const Workbench linux_bench;
  for (const auto& [file, library] :
       {std::pair("before.data", "libplugin.so"), std::pair("after.data", "libslower.so")}) {
    linux_bench.record({"copy", workload(library), "libx.so", "load", "./libx.so", "rounds", "4000"},
                       {"-o", bench / file});
  }
  const Arguments diff{"diff", "before.data", "after.data", "--module", "libx"};
  const Json result = Json::parse(bench.output(diff + Arguments{"--format", "json"}));
  CHECK(result.at("significant") == true);
  CHECK(result.at("rows").at(0).at("function") == "dsp::six(unsigned int)");
  CHECK(result.at("rows").at(0).at("change_percent").get<double>() == Approx(100).margin(45));
  CHECK(bench.run_prof(diff + Arguments{"--fail-above", "10"}).status == 3);
  CHECK(bench.run_prof(diff + Arguments{"--fail-above", "150"}).status == 0);
  CHECK(bench.run_prof(diff + Arguments{"--fail-above", "10", "--work", "1,3"}).status == 0);

  bench.output({"merge", "before.data", "after.data", "before.data", "-o", "all.data"});
  const auto seconds = [&](const char* file) { return bench.report({file, "--module", "libx"}).seconds(); };
  CHECK(seconds("all.data") == Approx(2 * seconds("before.data") + seconds("after.data")));
  CHECK(bench.report({"all.data", "--module", "libx", "--group-by", "module"}).json.at("rows").size() == 2);
}

TEST_CASE("report --all-functions lists from the recording, or from the binary, or says why not") {
  const Workbench bench;
  bench.record({"copy", workload("libstacks.so"), "libs.so", "load", "./libs.so", "run", "0.1", "delete", "libs.so"});
  CHECK(bench.report({"--module", "libs.so", "--all-functions"}).row("asleep").at("total_seconds") == 0);
  CHECK_THAT(bench.output({"report", "--module", "libs.so", "--all-functions"}),
             Contains("does not mean that they were never called"));
  CHECK(bench.report({"--module", "libc", "--all-functions"}).has("getpwnam"));

  Profile profile = store::read(bench / "prof.data").profile;
  for (auto& entry : profile.symbols) entry.second.lists_every_function = false;
  write_text(bench / "prof.data", recording_of(profile));
  CHECK_THAT(bench.run_prof({"report", "--module", "libs.so", "--all-functions"}).err,
             Contains("only the sampled functions") && Contains("no such file"));
}

TEST_CASE("annotate follows a moved tree, and warns of a changed source") {
  const Workbench bench;
  std::filesystem::create_directories(bench / "old/src");
  std::filesystem::copy_file(source_path("tests/workloads/plugin.cpp"), bench / "old/src/p.cpp");
  output_of(
      {"clang++-19", "-O2", "-g", "-shared", "-fPIC", "-I", source_path(""), bench / "old/src/p.cpp", "-o", "libp.so"},
      bench.path());
  bench.record({"load", "./libp.so", "run", "0.2"});
  std::filesystem::rename(bench / "old", bench / "new");

  const std::string line = std::to_string(line_with("tests/workloads/plugin.cpp", "the line of six"));
  const Outcome missing = bench.run_prof({"annotate", "six"});
  CHECK_THAT(missing.out, Contains(' ' + line + '\n'));
  CHECK_THAT(missing.err, Contains("--source-path"));
  const Outcome found = bench.run_prof({"annotate", "six", "--source-path", ".\\new"});
  CHECK_THAT(found.out, Contains(line + "    BURN(SIX"));
  CHECK(found.err.empty());
  CHECK_THAT(bench.run_prof({"annotate", "six", "--source-path", "mew"}).err, Contains("mew is not a folder"));
  write_text(bench / "new/src/p.cpp", "\n" + read_text(bench / "new/src/p.cpp"));
  CHECK_THAT(bench.run_prof({"annotate", "six", "--source-path", "new"}).err, Contains("checksum"));
}

}  // namespace
}  // namespace prof::test
