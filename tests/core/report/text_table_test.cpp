#include "core/report/text_table.h"

#include "tests/support/catch.h"

namespace prof {
namespace {

std::string rendered(const std::string& indent, const std::string& name, std::size_t width) {
  TextTable table({{"Name", TextTable::Kind::Name}});
  table.add({name}, Tone::Plain, indent);
  return table.render({.width = width});
}

TEST_CASE("a table that is too wide cuts a name and not its indent") {
  CHECK(rendered("*     \\ ", "abcdefghijk", 14) == "Name\n*     \\ ab…ijk\n");
  CHECK(rendered("*     \\ ", "abcdefghijk", 19) == "Name\n*     \\ abcdefghijk\n");
}

TEST_CASE("a name that starts as an indent does is cut like any other") {
  CHECK(rendered("", "123456_abcdefghijk", 11) == "Name\n1234…fghijk\n");
}

TEST_CASE("columns line up around wide characters and combining marks") {
  TextTable table({{"Name", TextTable::Kind::Text}, {"N"}});
  table.add({"名前名", "1"});
  table.add({"cafe\u0301", "2"});
  CHECK(table.render({}) == "Name    N\n名前名  1\ncafe\u0301    2\n");
}

}  // namespace
}  // namespace prof
