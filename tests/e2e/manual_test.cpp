// The docs' commands, the man page and the shells' completion.

#include <cstdlib>
#include <filesystem>

#include "core/base/text/replace.h"
#include "core/base/text/split.h"
#include "tests/support/catch.h"
#include "tests/support/workbench.h"

namespace prof::test {
namespace {

namespace fs = std::filesystem;

// A page's commands are the lines of its `sh` blocks, and those after "$ " in its `console` blocks.
std::string commands_in(const std::string& page) {
  std::string script;
  std::string_view block;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("    prof ")) FAIL("a command outside a block is not run: " << line);
    if (line.starts_with("```")) {
      block = line.substr(3);
    } else if ((block == "sh" && !line.starts_with("./dev")) || (block == "console" && line.starts_with("$ "))) {
      script.append(line.substr(block == "sh" ? 0 : 2)) += '\n';
    }
  }
  return script;
}

// What the docs assume: the programs of examples/, and a reader who presses Ctrl-C after a while.
constexpr const char* stage = R"(
prof() {
  if [[ $1 =~ ^(record|top)$ && " $* " != *' -- '* && " $* " != *' -d '* ]]; then set -- "$@" -d 0.4; fi
  BROWSER=true "$PROF" "$@"
}
sudo() { "$@"; }
rebuild() { :; }
set -ex
)";

// Runs each page that does or does not count calls, and returns the size of their commands.
std::size_t check_pages(bool that_count_calls) {
  need_tools({"python3", "g++", "sox"});
  std::vector<fs::path> pages(fs::directory_iterator(source_path("docs")), {});
  pages.emplace_back(source_path("README.md"));
  const bool is_json_built_in = run({"/usr/bin/python3", "-c", "import _json; _json.__file__"}).status != 0;
  std::size_t size = 0;
  for (const fs::path& page : pages) {
    std::string script = page.extension() == ".md" ? commands_in(read_text(page)) : "";
    if (is_json_built_in) script = replaced(script, "--module _json", "--module python3");
    const bool counts_calls =
        script.find("--count-calls") != std::string::npos || script.find("--time-calls") != std::string::npos;
    if (script.empty() || counts_calls != that_count_calls) continue;
    size += script.size();
    const Workbench bench;
    fs::copy(source_path("examples"), bench / "examples");
    fs::copy_file(build_path("examples/libreverb.so"), bench / "libreverb.so");
    fs::copy_file(source_path("tests/workloads/linux/lowpass.cpp"), bench / "lowpass.cpp");
    write_text(bench / "job.py",
               "import json\nfor n in range(3): json.loads(json.dumps([{'n': i} for i in range(99999)]))");
    const std::string player = build_path("examples/player");
    write_text(bench / "player", "#!/bin/sh\nexec " + player + " 8000\n");
    fs::permissions(bench / "player", fs::perms::owner_all);
    Program host({"sh", "-c", "echo pid $$ .; exec \"$0\" 1000000000", player}, bench.path());
    bench.output({"record", "--", "./player"});
    const Outcome outcome = run(
        {"env", "PROF=" + build_path("prof"), "bash", "-c", stage + replaced(script, "PID", Workbench::pid_of(host))},
        bench.path());
    INFO(page << '\n' << outcome.err);
    CHECK(outcome.status == 0);
  }
  return size;
}

TEST_CASE("the docs' commands work") { CHECK(check_pages(false) > 1000); }

TEST_CASE("the docs' commands work on the pages that count calls") {
  need_root("to place uprobes");
  CHECK(check_pages(true) > 100);
}

TEST_CASE("docs/reference.md is what --help says") {
  const std::string page = output_of(prof_command({"internal-manual", "markdown"}));
  if (std::getenv("PROF_UPDATE_GOLDEN")) write_text(source_path("docs/reference.md"), page);
  CHECK(page == read_text(source_path("docs/reference.md")));
}

TEST_CASE("man shows the page without a warning") {
  need_tools({"man"});
  const Outcome outcome = run({"env", "LC_ALL=C", "MANWIDTH=200", "man", "--warnings", "-l", build_path("prof.1")});
  CHECK(outcome.err.empty());
  CHECK_THAT(outcome.out, Contains("--count-calls MODULE") && Contains("prof diff [OPTIONS] BEFORE AFTER"));
}

const std::vector<std::pair<std::string, std::string>> completions{{"prof rep", "report"},
                                                                   {"prof report --vi", "--view"},
                                                                   {"prof report --view bot", "bottom-up"},
                                                                   {"prof export --format spe", "speedscope"},
                                                                   {"prof control res", "resume"},
                                                                   {"prof diff bef", "before.data"},
                                                                   {"prof record -- whoam", "whoami"}};

TEST_CASE("bash completes commands, options, values and files") {
  const Workbench bench;
  bench.touch("before.data");
  output_of({"shellcheck", build_path("prof.bash")});
  for (const auto& [typed, word] : completions) {
    CHECK(output_of({"bash", "-c",
                     R"(. "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                        _prof prof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[0]}")",
                     build_path("prof.bash"), typed},
                    bench.path()) == word + '\n');
  }
}

TEST_CASE("zsh completes commands, options, values and files") {
  need_tools({"zsh"});
  const Workbench bench;
  bench.touch("before.data");
  fs::copy_file(build_path("prof.zsh"), bench / "_prof");
  // Completion needs a terminal. Each line is typed at one, completed, and then echoed.
  Arguments command{"timeout", "60", "zsh", "-fc", R"(
    zmodload zsh/zpty
    zpty shell TERM=xterm zsh -fi
    zpty -w shell 'bindkey -e; fpath=($PWD $fpath); autoload -U compinit; compinit -u -D; echo $((6 * 7))ready'
    until zpty -r shell seen && [[ $seen == *42ready* ]]; do :; done
    for typed; do
      zpty -w shell "$typed"$'\t\001''echo >>lines '$'\005''; echo $((6 * 7))done'
      until zpty -r shell seen && [[ $seen == *42done* ]]; do :; done
    done
    cat lines)", "zsh"};
  std::string expected;
  for (const auto& [typed, word] : completions) {
    command.push_back(typed);
    expected += typed.substr(0, typed.rfind(' ') + 1) + word + '\n';
  }
  CHECK(output_of(command, bench.path()) == expected);
}

}  // namespace
}  // namespace prof::test
