#include "cli/live_line.h"

#include <utility>

#include "core/base/text/letters.h"
#include "platform/terminal.h"

namespace prof::cli {

void LiveLine::show(const std::string& text) {
  const auto now = std::chrono::steady_clock::now();
  if (is_drawn_ && now - last_drawn_ < std::chrono::milliseconds(200)) return;
  const std::optional<std::size_t> width = platform::terminal_width(platform::Stream::Err);
  if (!width) return;
  // The cursor is left at the start, so that the target's own output overwrites the line and does not follow it.
  platform::write_stream(platform::Stream::Err, cut_to_width(text, *width - 1) + "\x1b[K\r");
  is_drawn_ = true;
  last_drawn_ = now;
}

void LiveLine::clear() {
  if (std::exchange(is_drawn_, false)) platform::write_stream(platform::Stream::Err, "\x1b[K");
}

}  // namespace prof::cli
