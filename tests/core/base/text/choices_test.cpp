#include "core/base/text/choices.h"

#include "core/base/error.h"
#include "tests/support/catch.h"

namespace prof {

TEST_CASE("one list of choices gives an option's parsing, help and completion") {
  const Choices<int> sizes("size", {{"small", 10}, {"medium", 30}, {"large", 20}});
  CHECK(sizes.parse("large") == 20);
  CHECK(sizes.listed() == "small, medium or large");
  CHECK(sizes.listed("medium") == "small, medium (default) or large");
  CHECK(sizes.words() == std::vector<std::string>{"small", "medium", "large"});
}

TEST_CASE("a word that is not a choice is bad usage, and the nearest choice is offered first") {
  try {
    Choices<int>("size", {{"small", 1}, {"large", 2}}).parse("larg");
    FAIL("it was accepted");
  } catch (const Error& error) {
    CHECK(std::string(error.what()) == "there is no size 'larg'");
    CHECK(error.hint() == "choose from: large, small");
    CHECK(error.kind() == ErrorKind::Usage);
  }
}

TEST_CASE("a list of one or two words has no comma") {
  CHECK(word_list({"a"}, "and") == "a");
  CHECK(word_list({"a", "b"}, "and") == "a and b");
}

}  // namespace prof
