#include "core/base/text/letters.h"

#include "core/base/text/nearest.h"
#include "core/query/name_match.h"
#include "tests/support/catch.h"

namespace prof {

TEST_CASE("case is folded in every script") {
  const auto [capitals, small] = GENERATE(table<std::string, std::string>({
      {"Foo_1.DLL", "foo_1.dll"},
      {"ŁÓDŹ", "łódź"},
      {"ŘEČ ŞĞ ŐŰ", "řeč şğ őű"},
      {"ΉΧΟΣ", "ήχος"},  // Greek has two small sigmas
      {"ЁЖ ҐІЇ", "ёж ґії"},
      {"ՀԱՅ", "հայ"},
      {"TIẾNG", "tiếng"},  // three bytes
      {"𐐀", "𐐨"},          // four bytes
      {"Ⱥ", "ⱥ"},          // two bytes and three
  }));
  CHECK(lower_case(capitals) == lower_case(small));
}

TEST_CASE("folding case keeps accents, and bytes that are not UTF-8") {
  CHECK(lower_case("ŁÓDŹ") == "łódź");
  CHECK(lower_case("名前 × ß") == "名前 × ß");
  CHECK(lower_case("CAF\xc9 \xff\xc5") == "caf\xc9 \xff\xc5");
}

TEST_CASE("modules, programs and suggestions ignore the case of any letter") {
  for (const char* typed : {"ŁÓDŹ.DLL", "ŁÓDŹ", "ŁÓ*", "?ÓD?.DLL", "ŻÓŁW/ŁÓDŹ.DLL"})
    CHECK(match_module(typed, R"(C:\żółw\łódź.dll)") != Match::None);
  CHECK(match_module("lodz.dll", "łódź.dll") == Match::None);
  CHECK(match_module("łódź.dll", "łódź.dll") > match_module("łódź.dll", "ŁÓDŹ.DLL"));
  CHECK(match_program("ŁÓDŹ", "łódź.exe") == Match::Close);
  CHECK(nearest("ŻÓŁĆ", {"other", "żółw"}, 1) == std::vector<std::size_t>{1});
}

TEST_CASE("text is as wide as a terminal draws it") {
  const auto [text, width] = GENERATE(table<std::string, std::size_t>({
      {"", 0},
      {"mix", 3},
      {"łódź", 4},
      {"名前", 4},
      {"🎵", 2},
      {"ＡＢ", 4},      // full-width forms
      {"ｶﾅ", 2},        // half-width forms
      {"𝑥", 1},         // four bytes, but narrow
      {"e\u0301", 1},   // a combining accent
      {"a\u200db", 2},  // a zero-width joiner
      {"\ue000", 1},    // private use
      {"a\x80\xe5", 3},
  }));
  CHECK(display_width(text) == width);
}

TEST_CASE("a cut splits no wide character, and parts no letter from its accent") {
  CHECK(cut_to_width("一二三四五六七", 8) == "一…六七");
  CHECK(cut_to_width("ae\u0301xxxe\u0301abc", 6) == "ae\u0301…abc");
  CHECK(cut_to_width("abc", 0) == "…");
}

}  // namespace prof
