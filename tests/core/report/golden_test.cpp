// Whole reports, against the files in golden/. PROF_UPDATE_GOLDEN=1 rewrites those; read the change before keeping it.

#include <cstdlib>

#include "core/base/error.h"
#include "core/base/text/letters.h"
#include "core/base/text/split.h"
#include "core/export/formats.h"
#include "core/query/choose_function.h"
#include "core/report/annotate_view.h"
#include "core/report/diff_view.h"
#include "tests/support/catch.h"
#include "tests/support/locations.h"
#include "tests/support/profiles.h"
#include "tests/support/scratch.h"

namespace prof::test {
namespace {

void check_golden(const std::string& name, const std::string& output) {
  const std::string path = source_path("tests/core/report/golden/" + name);
  if (std::getenv("PROF_UPDATE_GOLDEN")) write_text(path, output);
  INFO(name);
  CHECK(output == read_text(path));
}

Profile reverb(int convolve = 1200) {
  const std::string entry = "main;render;libreverb.so!process(Block&)";
  return profile_of(
      {{entry + ":4;libreverb.so!convolve(float*, int):8", convolve},
       {entry + ":4;libreverb.so!convolve(float*, int)>clamp(float):3", 300},
       {entry + ":5;libc.so.6!memcpy", 400},
       {entry + ":6;libreverb.so!even(int);libreverb.so!odd(int);libreverb.so!even(int);libreverb.so!odd(int)", 200},
       {entry + ":7", 95},
       {entry + ":7;libreverb.so!rare()", 5},
       {"loader@...;libreverb.so!load(char const*);libc.so.6!malloc;libc.so.6!grow", 100},
       {"main;draw", 700}});
}

TEST_CASE("reports are as their golden files") {
  const Profile profile = reverb();
  const Selection all(profile, {});
  const Selection module(profile, {.modules = {"reverb"}});
  check_golden("hotspots.txt", hotspots_view(module, {}));
  check_golden("hotspots.csv", hotspots_view(module, {Format::Csv}));
  check_golden("hotspots.json", hotspots_view(module, {Format::Json}));
  check_golden("grouped.txt", hotspots_view(all, {.keys = GroupKeys::parse("thread,module"), .limit = 3}));
  check_golden("top_down.txt", top_down_view(module, {}));
  check_golden("bottom_up.txt", bottom_up_view(all, {}));
  check_golden("gprof.txt", gprof_view(module, {}));
  check_golden("gprof_cc.txt", to_gprof_cc(module).bytes);
  check_golden("summary.txt", summary_view(all, {}));
  check_golden("folded.txt", to_folded(module).bytes);

  const Profile faster = reverb(700);
  check_golden("diff.txt", diff_view(diff(module, Selection(faster, {.modules = {"reverb"}})), "libreverb.so", "", {}));

  const std::vector<std::string> source{
      "void convolve(float* x, int n) {", "\tclamp(*x);", "\treturn low < x;", "", "", "", "", "\t\tsum += x[i];", "}"};
  const std::vector<FunctionId> functions = choose_function(module, "convolve");
  check_golden("annotate.txt", annotate_view(module, functions, function_lines(module, functions), {},
                                             [&](const SourceFile&) { return &source; }, {}));
}

TEST_CASE("a 200-frame stack reads at 100 columns, and is never cut without a width") {
  const std::string long_name = "a_function_with_a_name_that_goes_on_" + std::string(90, 'x');
  Stacks stacks;
  std::string stack = "main";
  for (int depth = 1; depth < 200; ++depth) {
    stack += ";level" + std::to_string(depth);
    if (depth % 10 == 0) stacks.emplace_back(stack + ";side", 10);
  }
  stacks.emplace_back(stack + ';' + long_name, 500);
  const Profile profile = profile_of(stacks);
  const Selection selection(profile, {});

  const std::string text = top_down_view(selection, {.style = {.width = 100}});
  for (const std::string_view line : split(text, '\n')) CHECK(display_width(line) <= 100);
  CHECK_THAT(text, Contains("a_function_w") && Contains("frames ...") && Contains("hidden"));
  CHECK_THAT(top_down_view(selection, {}), Contains(long_name) && !Contains("\x1b"));
  CHECK_THAT(top_down_view(selection, {.min_percent = 0}), Contains("level155") && !Contains("hidden"));
}

// Stacks that share no function but the first.
Profile distinct_stacks(int count, int depth) {
  Stacks stacks;
  for (int index = 0; index < count; ++index) {
    std::string stack = "main;branch" + std::to_string(index);
    for (int level = 2; level < depth; ++level) stack += ";level" + std::to_string(level);
    stacks.emplace_back(stack, index == 0 ? 2 : 1);
  }
  return profile_of(stacks);
}

TEST_CASE("a large tree's JSON and CSV come in pieces, which make up the same text") {
  const Profile profile = distinct_stacks(60, 200);
  const Selection selection(profile, {});
  const Format format = GENERATE(Format::Json, Format::Csv);
  std::string start;
  const std::string rest =
      top_down_view(selection, {.format = format, .write_start = [&](std::string_view piece) { start += piece; }});
  const std::string whole = top_down_view(selection, {.format = format});
  CHECK(rest.size() < 1 << 20);
  CHECK((start + rest == whole));
  if (format == Format::Json) CHECK_FALSE(start.empty());
}

TEST_CASE("a flame graph of too many frames keeps the widest, and says so") {
  const Profile profile = distinct_stacks(110, 200);
  const std::string svg = to_svg(Selection(profile, {})).bytes;
  const auto count = [&](std::string_view text) {
    int found = 0;
    for (std::size_t at = 0; (at = svg.find(text, at + 1)) != std::string::npos;) ++found;
    return found;
  };
  CHECK(count("<g class=\"frame\"") == 20'000);
  CHECK(count("data-name=\"level199\"") == 1);
  CHECK(count("1892 frames of the narrowest and deepest are not drawn") == 1);
}

TEST_CASE("builds of a module at one path get different labels, also if their code is the same") {
  Profile profile = profile_of({{"a!f", 1}, {"b!g", 1}, {"c!h", 1}});
  std::uint32_t timestamp = 0;
  for (const ModuleId id : profile.modules.ids()) {
    profile.modules[id] = {PeOrigin{.timestamp = ++timestamp, .code_hash = timestamp < 3 ? "11111111" : "22222222"},
                           "foo.dll"};
  }
  CHECK_THAT(top_down_view(Selection(profile, {}), {}),
             Contains("foo.dll@111111-1 ") && Contains("foo.dll@111111-2 ") && Contains("foo.dll@222222 "));
}

TEST_CASE("an ambiguous function lists the choices") {
  const Profile profile = profile_of({{"a::mix(int)", 1}, {"b::mix(int)", 2}});
  const Selection selection(profile, {});
  CHECK_THROWS_WITH(choose_function(selection, "mix"), "'mix' could be any of 2 functions");
  CHECK(choose_function(selection, "b::mix").size() == 1);
}

TEST_CASE("each choice that an ambiguous name offers resolves it") {
  const Profile profile = profile_of({{"liba.so!mix(int)", 1}, {"libb.so!mix(int)", 2}, {"libb.so!a::mix(int)", 3}});
  const Selection selection(profile, {});
  std::string hint;
  try {
    choose_function(selection, "*mix");
  } catch (const Error& error) {
    hint = error.hint();
  }
  std::set<FunctionId> chosen;
  for (const std::string_view line : split(hint, '\n')) {
    if (line.starts_with("  "))
      chosen.insert(choose_function(selection, std::string(line.substr(2, line.find("  (") - 2))).at(0));
  }
  CHECK(chosen.size() == 3);
}

}  // namespace
}  // namespace prof::test
