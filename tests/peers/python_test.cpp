#include <filesystem>
#include <set>

#include "core/store/reader.h"
#include "tests/support/catch.h"
#include "tests/support/managed_hosts.h"

namespace prof::test {
namespace {

TEST_CASE("each version of Python has its 3 : 1 split and its lines", "[hosts]") {
  const Workbench bench;
  const char* version = GENERATE("3.12", "3.13", "3.14", "3.14t");
  CAPTURE(version);
  check_python_split(bench, conda_python(bench, version));
}

TEST_CASE("each version of Python has its 3 : 1 split and its lines, on Windows", "[hosts]") {
  const Workbench bench(Workbench::System::Wine);
  const char* version = GENERATE("3.11", "3.12", "3.13", "3.14");
  CAPTURE(version);
  check_python_split(bench, conda_python(bench, version));
}

TEST_CASE("a version of Python that is not known has native frames and a note", "[hosts]") {
  const Workbench bench;
  bench.output(Arguments{"record", "--python", "--"} +
               python_host(bench, conda_python(bench, "3.10"), {"split", "0.5"}));
  CHECK_THAT(bench.output({"report"}), Contains("older than 3.11") && Contains("dsp::six") && !Contains("[python]"));
}

TEST_CASE("the trampolines of python -X perf are named, on whole stacks", "[hosts]") {
  const Workbench bench;
  const auto [version, option] = GENERATE(table<std::string, std::string>(
      {{"3.12", "perf"}, {"3.13", "perf"}, {"3.14", "perf"}, {"3.13", "perf_jit"}, {"3.14", "perf_jit"}}));
  CAPTURE(version, option);
  Arguments host = python_host(bench, conda_python(bench, version), {"split", "1"});
  host.insert(host.begin() + 1, {"-X", option});
  bench.output(Arguments{"record", "--"} + host);
  const Json pid = bench.report({"--group-by", "process"}).json.at("rows").at(0).at("pid");
  CHECK(std::filesystem::remove(option == "perf" ? "/tmp/perf-" + pid.dump() + ".map"
                                                 : "/tmp/jit-" + pid.dump() + ".dump"));
  const auto stacks = bench.folded({"--function", "plugin_round"});
  CHECK(share_with(stacks, "[truncated]") < 0.02);
  CHECK(share_with(stacks, "py::split") > 0.98);
}

// Each thread's frames, outermost first, as "name:line;".
std::set<std::string> stacks_of_py_spy(const std::string& pid) {
  std::set<std::string> stacks;
  for (const Json& thread : Json::parse(output_of({"py-spy", "dump", "--json", "--pid", pid}))) {
    std::string stack;
    for (const Json& frame : thread.at("frames"))
      stack.insert(0, frame.at("name").get<std::string>() + ':' + frame.at("line").dump() + ';');
    stacks.insert(stack);
  }
  return stacks;
}

std::set<std::string> stacks_of_prof(const Workbench& bench) {
  const Profile profile = store::read(bench / "prof.data").profile;
  std::set<std::string> stacks;
  for (const Sample& sample : profile.samples) {
    std::string stack;
    for (StackId id = sample.stack; sample.metric == waiting_time && !is_root(id); id = profile.stacks[id].caller) {
      const Frame& frame = profile.frames[profile.stacks[id].frame];
      if (!profile.modules[frame.module].is_python()) continue;
      const ModuleSymbols& symbols = profile.symbols.at(frame.module);
      const Location& location = symbols.locations.at(frame.address).front();
      const std::string& name = symbols.symbols[location.symbol].name;
      stack.insert(0, name.substr(name.rfind('.') + 1) + ':' + std::to_string(location.line) + ';');
    }
    if (!stack.empty()) stacks.insert(stack);
  }
  return stacks;
}

TEST_CASE("a blocked program's Python frames are those of py-spy", "[hosts]") {
  need_ptrace_attach();
  const Workbench bench;
  const std::string version = GENERATE("Debian's", "3.12", "3.13");
  CAPTURE(version);
  Program host(python_host(bench, version[0] == '3' ? conda_python(bench, version) : debian_python, {"block"}),
               bench.path());
  const std::string pid = Workbench::pid_of(host);
  bench.output({"record", "--python", "--wall", "-d", "0.3", "-p", pid});
  const std::set<std::string> ours = stacks_of_prof(bench);
  const std::set<std::string> theirs = stacks_of_py_spy(pid);
  bench.touch("end");
  CHECK(host.wait().status == 0);
  CHECK(theirs.size() == 2);
  for (const std::string& stack : theirs) CHECK_THAT(std::vector(ours.begin(), ours.end()), VectorContains(stack));
}

}  // namespace
}  // namespace prof::test
