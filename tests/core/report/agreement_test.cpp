// Properties that hold for any profile, checked on seeded random ones through the views' own output.

#include <nlohmann/json.hpp>

#include <set>

#include "core/base/text/split.h"
#include "core/export/formats.h"
#include "core/report/view.h"
#include "tests/support/catch.h"
#include "tests/support/profiles.h"

namespace prof::test {
namespace {

using Json = nlohmann::json;
using Milliseconds = std::map<std::string, long>;
using View = std::string (*)(const Selection&, const ViewOptions&);

Json rows_of(View view, const Selection& selection, GroupKeys keys = by_function) {
  return Json::parse(view(selection, {.format = Format::Json, .keys = keys})).at("rows");
}

long ms(const Json& row, const char* field) { return std::lround(1000 * row.at(field).get<double>()); }
long own_ms(const Json& row) { return ms(row, "self_seconds") + ms(row, "external_seconds"); }
std::string name_of(const Json& row) { return row.at("module").dump() + row.at("function").dump(); }

template <class Value>
Milliseconds sums(const Json& rows, const Value& value) {
  Milliseconds result;
  for (const Json& row : rows) result[name_of(row)] += value(row);
  std::erase_if(result, [](const auto& entry) { return entry.second == 0; });
  return result;
}

// Counted straight from the stacks' text.
Milliseconds true_totals(const Stacks& stacks, const std::string& module) {
  Milliseconds totals;
  for (const auto& [text, count] : stacks) {
    std::set<std::string> names;
    for (std::string_view frame : split(std::string_view(text).substr(text.find('@') + 1), ';')) {
      if (frame == "..." || !frame.starts_with(module)) continue;
      const std::string owner(frame.substr(0, frame.find('!')));
      frame = frame.substr(0, frame.find(':')).substr(owner.size() + 1);
      for (const std::string_view function : split(frame, '>'))
        names.insert(Json(owner).dump() + Json(function).dump());
    }
    for (const std::string& name : names) totals[name] += count;
  }
  return totals;
}

void check_top_down(const Json& tree, const Milliseconds& own, const Milliseconds& totals) {
  std::vector<long> below(tree.size());
  for (const Json& node : tree) {
    if (node.at("parent").is_number() && node.at("kind") != "external")
      below[node.at("parent")] += ms(node, "total_seconds");
  }
  for (const Json& node : tree) {
    if (node.at("kind") != "external") REQUIRE(ms(node, "total_seconds") == own_ms(node) + below[node.at("id")]);
  }
  CHECK(sums(tree, own_ms) == own);
  CHECK(sums(tree, [&](const Json& node) {
          for (const Json* above = &node; above->at("parent").is_number();) {
            above = &tree[above->at("parent").get<std::size_t>()];
            if (name_of(*above) == name_of(node)) return 0L;
          }
          return node.at("kind") == "code" ? ms(node, "total_seconds") : 0;
        }) == totals);
}

TEST_CASE("all views and formats agree on every function of random profiles") {
  const int seed = GENERATE(range(0, 25));
  const std::string module = GENERATE("", "libfoo.so");
  CAPTURE(seed, module);
  std::mt19937 random(seed);
  const Stacks stacks = random_stacks(random);
  const Profile profile = profile_of(stacks);
  const Selection selection(profile, module.empty() ? Filter{} : Filter{.modules = {module}});
  long all = 0;
  for (const auto& [text, count] : stacks) all += text.find(module) != std::string::npos ? count : 0;

  const Json hot = rows_of(hotspots_view, selection);
  const Milliseconds own = sums(hot, own_ms);
  const Milliseconds self = sums(hot, [](const Json& row) { return ms(row, "self_seconds"); });
  const Milliseconds totals = true_totals(stacks, module);
  CHECK(sums(hot, [](const Json& row) { return ms(row, "total_seconds"); }) == totals);
  if (module.empty()) CHECK(self == own);
  for (const char* keys : {"function", "module", "line", "thread,file", "process,function,line"}) {
    long sum = 0;
    for (const Json& row : rows_of(hotspots_view, selection, GroupKeys::parse(keys))) sum += own_ms(row);
    CHECK(sum == all);
  }

  check_top_down(rows_of(top_down_view, selection), own, totals);
  CHECK(sums(rows_of(bottom_up_view, selection),
             [](const Json& node) { return node.at("depth") == 0 ? ms(node, "total_seconds") : 0; }) == own);
  const Json graph = rows_of(gprof_view, selection);
  CHECK(sums(graph, [](const Json& row) { return row.at("kind") == "function" ? ms(row, "self_seconds") : 0; }) ==
        self);
  CHECK(sums(graph, [](const Json& row) { return row.at("kind") == "function" ? ms(row, "total_seconds") : 0; }) ==
        totals);
  for (const Json& row : rows_of(summary_view, selection)) {
    if (row.at("section") == "function") CHECK(ms(row, "total_seconds") == totals.at(name_of(row)));
  }

  const std::string csv = hotspots_view(selection, {.format = Format::Csv});
  const std::string text = hotspots_view(selection, {});
  const std::vector<std::string_view> csv_lines = split(csv, '\n');
  const std::vector<std::string_view> text_lines = split(std::string_view(text).substr(text.find("Function\n")), '\n');
  for (std::size_t index = 0; index < hot.size(); ++index) {
    const std::vector<std::string_view> cells = split(csv_lines.at(index + 1), ',');
    CHECK(cells.at(0) == hot[index].at("function").get<std::string>());
    CHECK(std::stod(std::string(cells.at(10))) == hot[index].at("total_seconds"));
    CHECK_THAT(std::string(text_lines.at(index + 1)),
               Contains(std::string(cells.at(0))) &&
                   Contains(seconds_cell(std::chrono::milliseconds(ms(hot[index], "total_seconds")))));
  }

  long periods = 0;
  const std::string folded = to_folded(selection).bytes;
  for (const std::string_view line : split(folded, '\n'))
    periods += line.empty() ? 0 : std::stol(std::string(line.substr(line.rfind(' '))));
  CHECK(periods == all);
}

TEST_CASE("hostile names stay text in every form") {
  Profile profile = profile_of({{"main;a;b;c;d", 2}});
  const std::vector<std::string> names{"=cmd|' /c calc'!A1", "x,\"y\"\r\nz",
                                       "\x1b[2Jgone;\xc2\x9b\xe2\x80\xae\xe2\x80\xac", "caf\xe9"};
  for (std::uint32_t index = 0; index < names.size(); ++index)
    profile.symbols.begin()->second.symbols[SymbolId{index + 1}].name = names[index];
  profile.threads[ThreadId{}].name = profile.processes[ProcessId{}].name = profile.info.command[0] = names[2];
  const Selection selection(profile, {});

  std::vector<std::string> outputs{to_folded(selection).bytes, to_gprof_cc(selection).bytes,
                                   to_callgrind(selection).bytes, to_speedscope(selection).bytes};
  for (const View view : {hotspots_view, top_down_view, bottom_up_view, gprof_view, summary_view}) {
    for (const Format format : {Format::Text, Format::Csv, Format::Json}) outputs.push_back(view(selection, {format}));
    CHECK_THAT(Json::parse(outputs.back()).dump(), Contains(Json(names[1]).dump()));
  }
  for (const std::string& output : outputs) {
    for (const char* raw : {"\x1b", "\r", "\xe9", "\xc2\x9b", "\xe2\x80"}) CHECK(output.find(raw) == std::string::npos);
  }
  CHECK(split(outputs[0], ';').size() == 5);
  CHECK_THAT(hotspots_view(selection, {Format::Csv}), Contains("\n'=cmd") && Contains(R"("x,""y""\x0d\x0az")"));
}

}  // namespace
}  // namespace prof::test
