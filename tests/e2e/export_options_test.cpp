// How `prof export` chooses a format, and what it says of options and destinations.

#include <filesystem>

#include "tests/support/catch.h"
#include "tests/support/profiles.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

void write_recording(const Workbench& bench) {
  write_text(bench / "prof.data", recording_of(profile_of({{"main;f", 5}})));
}

TEST_CASE("without --format, the output's name chooses it") {
  const Workbench bench;
  write_recording(bench);
  std::filesystem::create_directory(bench / "runs.json");
  const std::map<std::string, Arguments> names{{"svg", {"f.svg", "F.SVG", "callgrind.out.svg", "runs.json/f.svg"}},
                                               {"html", {"f.html", "f.htm"}},
                                               {"pprof", {"f.pb.gz", "f.pb", "f.pprof", "f.pprof.gz"}},
                                               {"firefox", {"f.firefox.json", "profile.json.gz"}},
                                               {"speedscope", {"f.speedscope.json", "f.speedscope"}},
                                               {"folded", {"f.folded", "f.collapsed", "f.folded.txt"}},
                                               {"callgrind", {"callgrind.out", "callgrind.out.4242", "f.callgrind"}},
                                               {"gmon", {"gmon.out", "f.gmon"}},
                                               {"gprof", {"f.gprof"}},
                                               {"gprof-cc", {"f.gprof-cc"}}};
  for (const auto& [format, files] : names) {
    for (const std::string& file : files) {
      CAPTURE(file);
      bench.output({"export", "-o", file});
      const std::string chosen = read_text(bench / file);
      bench.output({"export", "--format", format, "-o", file});
      CHECK(chosen == read_text(bench / file));
    }
  }
  CHECK(output_of({"gzip", "-dc", "profile.json.gz"}, bench.path()) == read_text(bench / "f.firefox.json"));
}

ON_BOTH_SYSTEMS(
    "a given format wins over the output's name, and a name that does not tell is an error with the choices") {
  write_recording(bench);
  bench.output({"export", "-o", "f.svg"});
  CHECK_THAT(read_text(bench / "f.svg"), Contains("<svg "));
  bench.output({"export", "--format", "folded", "-o", "f.svg"});
  CHECK(read_text(bench / "f.svg") == "main;f 5\n");

  for (const auto& [file, hint] : {std::pair("f.json", "add --format firefox or speedscope\n"),
                                   {"f.txt", "add --format folded, gprof or gprof-cc\n"},
                                   {"f.speedscope.json.gz", "callgrind, svg or html\n"},
                                   {"f.png", "callgrind, svg or html\n"},
                                   {"-", "callgrind, svg or html\n"}}) {
    CAPTURE(file);
    const Outcome outcome = bench.run_prof({"export", "-o", file});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Contains(hint));
    CHECK_FALSE(std::filesystem::exists(bench / file));
  }
}

ON_BOTH_SYSTEMS("export warns of an option that its format has no use for") {
  write_recording(bench);
  const auto messages = [&](const Arguments& options) {
    const Outcome outcome = bench.run_prof(Arguments{"export"} + options);
    CHECK(outcome.status == 0);
    return outcome.err;
  };
  CHECK_THAT(messages({"-o", "f.svg", "--no-source"}), Contains("warning: --no-source has no effect: svg"));
  CHECK_THAT(messages({"-o", "f.pb.gz", "--source-path", "."}), Contains("no effect: pprof reads no source"));
  CHECK_THAT(messages({"-o", "f.html", "--no-source", "--source-path", "."}), Contains("html with --no-source"));
  CHECK_THAT(messages({"-o", "f.html", "--source-path", "."}), !Contains("no effect"));
  CHECK_THAT(messages({"-o", "f.html", "--no-source"}), !Contains("no effect"));
  CHECK(bench.run_prof({"export", "-o", "f.svg", "--sample-arcs"}).status == 2);
}

ON_BOTH_SYSTEMS("a binary format that is piped or redirected is whole, with a warning only where PowerShell may be") {
  write_recording(bench);
  for (const std::string format : {"pprof", "gmon"}) {
    CAPTURE(format);
    CHECK_THAT(bench.run_prof({"export", "--format", format, "-o", "file"}).err, !Contains("PowerShell"));
    const Arguments command = bench.prof({"export", "--format", format});
    for (const Arguments& shell : {Arguments{}, Arguments{"sh", "-c", R"("$@" | cat)", "sh"}}) {
      const Outcome outcome = run(shell + command, bench.path());
      CHECK(outcome.out == read_text(bench / "file"));
      CHECK((outcome.err.find("PowerShell") != std::string::npos) == bench.is_wine());
    }
  }
  CHECK(bench.run_prof({"export", "--format", "folded"}).err.empty());
}

}  // namespace
}  // namespace prof::test
