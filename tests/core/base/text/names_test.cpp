#include "core/base/text/command_line.h"
#include "core/base/text/function_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/query/name_match.h"
#include "tests/support/catch.h"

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
       {"run(int)::'lambda'(char)::operator()(char) const", "run::'lambda'::operator()"},
       {"bool std::operator<<char, std::allocator<char>>(std::string const&, char const*)", "std::operator<<>"},
       {"bool operator<<(anonymous namespace)::Key>(Key)", "operator<<>"},
       {"std::operator<< <char>", "std::operator<< <>"},
       {"std::enable_if<N < 3, int>::type f<2>(decltype(fp->x))", "f<>"},
       {"void (*choose<int>(int))(char)", "choose<>"},
       {"void std::__1::swap[abi:ne190107]<int>(int&, int&)", "std::swap<>"},
       {"int f<int>(int) requires small<T>", "f<>"},
       {"main.(*Mixer).Run", "main.(*Mixer).Run"},
       {"<alloc::vec::Vec<T> as core::ops::Drop>::drop", "<alloc::vec::Vec<> as core::ops::Drop>::drop"},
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
  for (const char* name :
       {"f.constprop.0.cold", "f._omp_fn.0", "f.omp_outlined", "f() (.resume)", "f$catch$0", "f$fin$1"})
    CHECK(base_name(name) == "f");
  CHECK(base_name("Foo.partition") == "Foo.partition");
}

TEST_CASE("namesakes get back just what tells them apart, and each can be typed back") {
  using Strings = std::vector<std::string>;
  const auto [names, expected] = GENERATE(table<Strings, Strings>(
      {{{"mix(float*, std::vector<int>&)", "mix(int)", "pan(int)"}, {"mix(float*, std::vector<>&)", "mix(int)", "pan"}},
       {{"A::get()", "A::get() const"}, {"A::get()", "A::get() const"}},
       {{"int f<int>(int)", "char f<char>(char)"}, {"f<int>", "f<char>"}},
       {{"int f<1>()", "char f<1>()"}, {"int f<>", "char f<>"}},
       {{"Map<std::basic_string<char>, int, std::less<void>, Allocator<int>>::at(int)",
         "Map<std::basic_string<char>, long, std::less<void>, Allocator<long>>::at(int)"},
        {"Map<..., int, ...>::at", "Map<..., long, ...>::at"}},
       {{"f(int)", "(anonymous namespace)::f(int)"}, {"f", "(anonymous namespace)::f"}}}));
  CHECK(distinct_short_names(std::vector<std::string_view>(names.begin(), names.end())) == expected);
  for (std::size_t index = 0; index < names.size(); ++index) CHECK(is_abbreviation(expected[index], names[index]));
}

TEST_CASE("very long names stay short and distinct") {
  const std::string half(5000, 'x');
  const std::string first = half + 'a' + half;
  const std::string second = half + 'b' + half;
  const std::vector<std::string> labels = distinct_short_names(std::vector<std::string_view>{first, second});
  CHECK(labels[0].size() <= 160);
  CHECK(is_abbreviation(labels[0], first));
  CHECK_FALSE(is_abbreviation(labels[0], second));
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

TEST_CASE("a batch file's arguments are quoted for cmd.exe, and a program is sought as the shell seeks it") {
  CHECK(batch_command_line({"x.bat", "plain", "a&b", "", R"(say "hi)", "%PATH%", R"(a b\)"}) ==
        R"(/e:on /v:off /s /c ""x.bat" plain "a&b" "" "say ""hi" "%%cd:~,%PATH%%cd:~,%" "a b\\"")");
  using Paths = std::vector<std::string>;
  CHECK(windows_program_candidates("npm", R"(.;;"C:\a b")", ".EXE;.CMD") ==
        Paths{R"(.\npm.EXE)", R"(.\npm.CMD)", R"(C:\a b\npm.EXE)", R"(C:\a b\npm.CMD)"});
  CHECK(windows_program_candidates(R"(bin\python3.12)", "C:", ".EXE") ==
        Paths{R"(bin\python3.12)", R"(bin\python3.12.EXE)"});
}

TEST_CASE("characters that change the direction of text are escaped") {
  CHECK(printable("a\xE2\x80\xAE"
                  "b") == R"(a\xe2\x80\xaeb)");  // NOLINT(misc-misleading-bidirectional)
  CHECK(printable("\xD7\x90") == "\xD7\x90");
}

}  // namespace prof
