#pragma once

#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/record/live/live_window.h"
#include "core/report/view.h"

// The text of `prof top`.
namespace prof {

struct LiveQuery {
  Filter filter;
  ViewOptions view;
  bool shows_evaluator = false;
};

struct ScreenSize {
  std::size_t columns = 0;
  std::size_t rows = 0;

  bool operator==(const ScreenSize&) const = default;
};

struct LiveTable {
  std::string text;
  // A filter that matches nothing is no failure here, as its module may load later. The text then says so.
  std::optional<Error> why_empty;
};

// The hotspots of a snapshot. Without a screen, text ends in a blank line that parts it from the next table.
LiveTable live_table(const LiveWindow::Snapshot& snapshot, const LiveQuery& query, std::optional<ScreenSize> screen,
                     bool is_paused);

// The escape codes and text that replace all that a terminal shows. The note and the keys, unless they are empty, each
// take one of the last lines.
std::string as_screen(const std::string& text, ScreenSize screen, const std::string& note, const std::string& keys);

inline constexpr const char* live_keys = "sort by s self, t total, n name; space pauses; q quits";
std::optional<SortKey> sort_for_key(char key);

}  // namespace prof
