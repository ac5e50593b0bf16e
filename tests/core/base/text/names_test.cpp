#include <catch2/catch.hpp>

#include "core/base/text/command_line.h"
#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/query/name_match.h"

namespace prof {

TEST_CASE("C++ names are shortened to their scopes and name") {
  const auto [full, brief] = GENERATE(table<std::string, std::string>(
      {{"dsp::mix(float*, int)", "dsp::mix"},
       {"void ns::f<std::pair<int, int>>(std::vector<int>&) const", "ns::f<>"},
       {"std::ostream& std::operator<<<std::char_traits<char>>(std::ostream&, char const*)", "std::operator<<<>"},
       {"Matrix::operator()(int, int) const", "Matrix::operator()"},
       {"Ptr<int>::operator->() const", "Ptr<>::operator->"},
       {"Flag::operator bool() const", "Flag::operator bool"},
       {"operator new(unsigned long)", "operator new"},
       {"(anonymous namespace)::helper(int) (.cold)", "helper (.cold)"},
       {"run(int)::'lambda'(char)::operator()(char) const", "run(int)::'lambda'(char)::operator()"},
       {"non-virtual thunk to Derived::draw()", "non-virtual thunk to Derived::draw"},
       {"`anonymous namespace'::Filter<3>::step(void)", "Filter<>::step"},
       {"mix(float*)@plt", "mix@plt"},
       {"mix(float*) [thunk]", "mix [thunk]"},
       {"deflate_slow.isra.0", "deflate_slow.isra.0"},
       {"broken<(", "broken<("}}));
  CHECK(short_name(full) == brief);
}

TEST_CASE("clones, parts and instances share a base name") {
  for (const char* name : {"ns::f(int) (.isra.0)", "int ns::f<char>(char)", "ns::f(int) [separated code]", "ns::f"})
    CHECK(base_name(name) == "ns::f");
  CHECK(base_name("f.constprop.0.cold") == "f");
  CHECK(base_name("Foo.partition") == "Foo.partition");
}

TEST_CASE("a module is named as people type it") {
  for (const char* typed : {"foo", "libfoo", "libfoo.so", "LIBFOO.SO.1.2", "lib*", "/opt/libfoo.so.1.2",
                            "opt/libfoo.so", "./libfoo.so.1.2"}) {
    CHECK(match_module(typed, "/opt/libfoo.so.1.2") != Match::None);
  }
  CHECK(match_module("foo", R"(C:\VST\Foo.vst3)") != Match::None);
  CHECK(match_module("c:/vst/FOO.vst3", R"(C:\VST\Foo.vst3)") != Match::None);
  CHECK(match_module("foo", "/py/foo.cpython-312-x86_64-linux-gnu.so") != Match::None);
  CHECK(match_module("ÜBER.DLL", "über.dll") != Match::None);
  for (const char* path : {"/libfoobar.so", "/foo/bar.so", "/libfoo-extra.so"})
    CHECK(match_module("foo", path) == Match::None);
  CHECK(match_module("foo", "/bin/foo") > match_module("foo", "/lib/libfoo.so"));
}

TEST_CASE("a function is found by its full, short or inner name, or a glob") {
  for (const char* typed : {"dsp::mix(float*, int)", "dsp::mix", "mix", "mi*", "dsp::*"})
    CHECK(match_function(typed, "dsp::mix(float*, int)") != Match::None);
  for (const char* typed : {"ix", "dsp", "mix(int)"})
    CHECK(match_function(typed, "dsp::mix(float*, int)") == Match::None);
}

TEST_CASE("text is cut to a width between letters") {
  CHECK(cut_to_width("abcdefghijk", 6) == "ab…ijk");
  CHECK(cut_to_width("größe", 5) == "größe");
  for (std::size_t width = 1; width < 12; ++width) CHECK(display_width(cut_to_width("名前größe名前", width)) <= width);
}

TEST_CASE("arguments are quoted as Windows expects") {
  CHECK(windows_command_line({R"(C:\a b\x.exe)", "", R"(plain\)", R"(say "hi")", R"(end \)", R"(a\"b)"}) ==
        R"("C:\a b\x.exe" "" plain\ "say \"hi\"" "end \\" "a\\\"b")");
}

}  // namespace prof
