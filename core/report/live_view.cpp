#include "core/report/live_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/text/letters.h"
#include "core/base/text/printable.h"
#include "core/base/text/split.h"
#include "core/query/earlier_code.h"
#include "core/query/evaluator_frames.h"
#include "core/query/health.h"

namespace prof {
namespace {

constexpr std::size_t usual_rows = 20;  // where no screen sets the number

std::string status_line(const LiveWindow::Snapshot& snapshot, const ViewOptions& view, bool is_paused) {
  constexpr std::array orders{"self", "total", "calls", "name"};
  std::string line = fmt::format("prof top: {:.1f} to {:.1f} s", to_seconds(snapshot.from), to_seconds(snapshot.to));
  if (view.sort) line += fmt::format(", by {}", orders[number(*view.sort)]);
  if (is_paused) line += ", paused";
  if (snapshot.unnamed_share >= 0.005)
    line += fmt::format("; {:.0f}% of the samples still lack their names or lines", 100 * snapshot.unnamed_share);
  return line;
}

std::string table_of(Profile profile, const LiveQuery& query, const ViewOptions& view) {
  if (profile.samples.empty())
    throw Error("there is no sample", "the target may be idle; --wall also shows where it waits");
  separate_earlier_code(profile);
  if (!query.shows_evaluator) fold_evaluator_frames(profile, query.filter.modules);
  const Selection selection(profile, query.filter);
  std::string text = hotspots_view(selection, view);
  if (const std::optional<std::string> warning = symbol_warning(selection); warning && view.format == Format::Text)
    text += paragraph("warning: " + *warning, view.style);
  return text;
}

// The heading ends in a blank line. On a low screen, it gives way to the table's titles and first rows.
void shorten_heading(std::vector<std::string_view>& lines, std::size_t room) {
  constexpr std::size_t least_table_lines = 3;
  const auto blank = std::ranges::find(lines, "");
  const auto most = static_cast<std::ptrdiff_t>(std::max(room, least_table_lines + 1) - least_table_lines);
  if (blank != lines.end() && blank - lines.begin() >= most) lines.erase(lines.begin() + most, blank + 1);
}

}  // namespace

LiveTable live_table(const LiveWindow::Snapshot& snapshot, const LiveQuery& query, std::optional<ScreenSize> screen,
                     bool is_paused) {
  ViewOptions view = query.view;
  view.style.width = screen ? std::optional(screen->columns) : std::nullopt;
  if (view.format == Format::Text) view.limit = view.limit.value_or(screen ? screen->rows : usual_rows);
  LiveTable table;
  try {
    table.text = table_of(snapshot.profile, query, view);
  } catch (const Error& error) {
    table.why_empty = error;
  }
  if (view.format != Format::Text) return table;
  if (table.why_empty)
    table.text =
        paragraph(fmt::format("nothing to show: {}; {}", table.why_empty->what(), table.why_empty->hint()), view.style);
  table.text =
      paragraph(status_line(snapshot, view, is_paused), view.style, Tone::Dim) + table.text + (screen ? "" : "\n");
  return table;
}

std::string as_screen(const std::string& text, ScreenSize screen, const std::string& note, const std::string& keys) {
  std::vector<std::string> footer;
  if (!note.empty()) footer.push_back(cut_to_width(printable("note: " + note), screen.columns));
  if (!keys.empty()) footer.push_back(cut_to_width(keys, screen.columns));
  std::vector<std::string_view> lines = split(text, '\n');
  lines.pop_back();
  const std::size_t room = screen.rows - std::min(screen.rows, footer.size());
  shorten_heading(lines, room);
  lines.resize(std::min(lines.size(), room));
  lines.insert(lines.end(), footer.begin(), footer.end());
  lines.resize(std::min(lines.size(), screen.rows));

  // A line is erased before it is drawn, as erasing after a full one takes its last letter. With wrapping off, a table
  // that cannot be made narrow enough is cut at the edge.
  std::string codes = "\x1b[?7l";
  for (std::size_t row = 0; row < lines.size(); ++row)
    codes += fmt::format("\x1b[{}H\x1b[{}{}", row + 1, row + 1 < lines.size() ? 'K' : 'J', lines[row]);
  return codes + "\x1b[0m\x1b[?7h";
}

std::optional<SortKey> sort_for_key(char key) {
  switch (key) {
    case 's':
      return SortKey::Self;
    case 't':
      return SortKey::Total;
    case 'n':
      return SortKey::Name;
    default:
      return std::nullopt;
  }
}

}  // namespace prof
