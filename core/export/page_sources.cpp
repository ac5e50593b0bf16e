#include "core/export/page_sources.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text/printable.h"
#include "core/base/text/split.h"
#include "core/query/hotspots.h"
#include "core/report/view.h"

namespace prof {
namespace {

constexpr std::size_t most_functions = 100;
constexpr double least_share = 0.002;
constexpr std::uint32_t context_lines = 4;  // page/details_view.js has this too

struct Excerpt {
  PageSource source;
  std::set<std::size_t> lines;  // counted from 1
};

std::set<FunctionId> hottest_functions(const Selection& selection) {
  std::set<FunctionId> hot;
  for (const Hotspot& row : hotspots(selection)) {
    if (hot.size() == most_functions) break;
    const Cost& total = row.times.total;
    const Cost& whole = selection.total();
    if (std::max(share(total.value, whole.value), share(total.waiting_beside, whole.waiting_beside)) >= least_share)
      hot.insert(*row.code.function);
  }
  return hot;
}

// By the files' recorded paths.
std::map<std::string_view, Excerpt> find_excerpts(const Selection& selection, const ReadPageSource& read_source) {
  const Functions& functions = selection.functions();
  const std::set<FunctionId> hot = hottest_functions(selection);
  std::map<std::string_view, Excerpt> excerpts;
  for (const PlaceId id : functions.place_ids()) {
    const Place& place = functions[id];
    if (!place.file || place.line == 0 || !hot.contains(place.function)) continue;
    PageSource source = read_source(*place.file, *functions[place.function].module);
    if (!source.lines) continue;
    Excerpt& excerpt = excerpts.try_emplace(place.path(), Excerpt{std::move(source)}).first->second;
    const std::size_t last = std::min(std::size_t{place.line} + context_lines, excerpt.source.lines->size());
    for (std::size_t line = std::max(place.line, context_lines + 1) - context_lines; line <= last; ++line)
      excerpt.lines.insert(line);
  }
  std::erase_if(excerpts, [](const auto& entry) { return entry.second.lines.empty(); });
  return excerpts;
}

std::string printable_with_tabs(std::string_view line) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(line, '\t')) parts.push_back(printable(part));
  return fmt::format("{}", fmt::join(parts, "\t"));
}

}  // namespace

std::vector<Record> page_sources(const Selection& selection, const ReadPageSource& read_source,
                                 std::vector<std::string>& notes) {
  if (!read_source) return {};
  const std::map<std::string_view, Excerpt> excerpts = find_excerpts(selection, read_source);
  if (!excerpts.empty()) {
    notes.push_back(fmt::format("the page holds source code from {}; `prof export --no-source` leaves it out",
                                counted(excerpts.size(), "file")));
  }
  std::vector<Record> records;
  for (const auto& [path, excerpt] : excerpts) {
    std::vector<Record> lines;
    lines.reserve(excerpt.lines.size());
    for (const std::size_t line : excerpt.lines)
      lines.push_back({{"line", count_value(line)}, {"text", printable_with_tabs((*excerpt.source.lines)[line - 1])}});
    notes.push_back(fmt::format("  {} of {}", counted(lines.size(), "line"), excerpt.source.origin));
    records.push_back({{"file", std::string(path)}, {"doubt", excerpt.source.doubt}, {"lines", std::move(lines)}});
  }
  return records;
}

}  // namespace prof
