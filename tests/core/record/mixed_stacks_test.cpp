#include "core/record/mixed_stacks.h"

#include "core/query/evaluator_frames.h"
#include "core/query/functions.h"
#include "tests/support/catch.h"

namespace prof::test {
namespace {

// Native frames are 0x100 apart, the outermost at 0x1000. A function whose name starts with ext_ is in an extension,
// and the others are the interpreter's.
class MixedProfile {
 public:
  // Whether the Python frames fitted.
  bool add(const std::vector<std::string>& native, const InterpreterStack& python, bool is_whole = true) {
    std::vector<StackJoiner::Link> links;
    for (const std::string& name : native) {
      const ModuleId module = interner_.intern(Module{ElfOrigin{}, name.starts_with("ext_") ? "ext.so" : "python3"});
      ModuleSymbols& symbols = profile_.symbols[module];
      const Frame frame{module, symbols.symbols.size()};
      symbols.locations[frame.address] = {{symbols.symbols.add({name})}};
      links.push_back({frame, 0x1000 - 0x100 * links.size()});
    }
    const std::optional<StackId> stack =
        stacks.add(links, is_whole, python, {interner_.intern(Module{.path = "[unknown]"})});
    if (stack) profile_.samples.push_back({.stack = *stack});
    return stack.has_value();
  }

  std::string last(bool is_folded = false, const std::vector<std::string>& modules = {}) const {
    Profile profile = profile_;
    if (is_folded) fold_evaluator_frames(profile, modules);
    const Functions functions(profile);
    std::string text;
    for (StackId id = profile.samples.back().stack; !is_root(id); id = profile.stacks[id].caller)
      text.insert(0, functions[functions.host_of(profile.stacks[id].frame)].name + ' ');
    return text;
  }

 private:
  Profile profile_;
  Interner interner_{profile_};
  RuntimeNames names_{profile_, interner_};

 public:
  MixedStacks stacks{interner_, names_};
};

const std::string evaluator = "_PyEval_EvalFrameDefault";

TEST_CASE("Python frames go inside the native frame that holds their anchor") {
  MixedProfile profile;
  REQUIRE(profile.add({"start", "a", "b", "c", "d"}, {{{0xd40, {{"h"}}}, {0xf40, {{"g"}, {"f"}}}}}));
  CHECK(profile.last() == "start a f g b c h d ");
}

TEST_CASE("Python frames beyond a cut stack are kept, with a gap for the native frames between") {
  MixedProfile profile;
  REQUIRE(profile.add({"a", "b", "c"}, {{{0xf40, {{"g"}}}, {0x9000, {{"f"}}}}}, false));
  CHECK(profile.last() == "f [unknown] a b g c ");
}

TEST_CASE("Python frames that do not fit the native stack are left out, and counted") {
  MixedProfile profile;
  CHECK_FALSE(profile.stacks.half_built_note());
  CHECK_FALSE(profile.add({"start", "a"}, {{{0x100, {{"stale"}}}}}));
  CHECK_FALSE(profile.add({"start", "a"}, {{{0x9000, {{"elsewhere"}}}}}));
  CHECK_FALSE(profile.add({"start", "a"}, {.is_half_built = true}));
  CHECK(profile.add({"start", "a"}, {{{0xf40, {{"f"}}}}}));
  CHECK_THAT(profile.stacks.half_built_note().value_or(Noted{}).text, StartsWith("3 of the 4 samples"));
}

TEST_CASE("folding takes out the evaluator's frames, but gives none of their time to an extension") {
  MixedProfile profile;
  profile.add({"start", evaluator, "PyObject_Call", "list_sort", "_PyFunction_Vectorcall", evaluator, "cfunction_call",
               "ext_mix", "PyObject_Call"},
              {{{0xb40, {{"g"}}}, {0xf40, {{"f"}}}}});
  CHECK(profile.last(true) == "start f list_sort g ext_mix PyObject_Call ");
  CHECK(profile.last(true, {"python3"}) == profile.last());
}

}  // namespace
}  // namespace prof::test
