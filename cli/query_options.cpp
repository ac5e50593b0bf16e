#include "cli/query_options.h"

#include <fmt/core.h>

#include <cstdlib>

#include "cli/console.h"
#include "core/base/text/nearest.h"
#include "platform/terminal.h"

namespace prof::cli {

std::vector<Option> FilterOptions::options() {
  return {
      {"--module", "NAME", "Keep the samples that pass through this module, and show its functions", &typed.modules},
      {"--exclude-module", "NAME", "Hide this module, and charge its time to its callers", &typed.excluded_modules},
      {"--process", "NAME|PID", "Keep this process's samples", &typed.processes},
      {"--thread", "NAME|TID", "Keep this thread's samples", &typed.threads},
      {"--function", "NAME", "Keep the samples that pass through this function", &typed.functions},
      {"--from", "SECONDS", "Drop the samples before this time", &typed.from_seconds},
      {"--to", "SECONDS", "Drop the samples from this time on", &typed.to_seconds},
      {"--time", "KIND", "Of a --wall recording, use only: running, waiting or wall (their sum)", &time,
       "running waiting wall"},
      {"--no-inline", "", "Charge inlined functions to their hosts", &no_inline},
      {"--no-join", "", "Show stacks that were joined to earlier ones as cut", &no_join},
      symbol_path_option(symbol_paths)};
}

Filter FilterOptions::filter() const {
  Filter filter = typed;
  filter.keeps_inlined = !no_inline;
  filter.keeps_joins = !no_join;
  if (!time.empty())
    filter.measure = static_cast<Measure>(choose("kind of time", time, {"running", "waiting", "wall"}));
  if (filter.from_seconds.value_or(0) < 0 ||
      (filter.to_seconds && *filter.to_seconds <= filter.from_seconds.value_or(0))) {
    throw Error("--from and --to leave no time between them", "give seconds from the start, such as --from 2 --to 5",
                ErrorKind::Usage);
  }
  return filter;
}

Filter FilterOptions::filter_of_one_time(const Profile& profile) const {
  Filter result = filter();
  if (profile.info.covers_waiting) {
    print_note(
        fmt::format("this uses {} time; --time running, waiting or wall chooses", time.empty() ? "running" : time));
  }
  result.measure = result.measure.value_or(Measure::Running);
  return result;
}

std::vector<Option> OutputOptions::options() {
  return {{"--format", "FORMAT", "text (default), csv or json", &format, "text csv json"},
          {"--limit", "N", "Show at most N rows, and say how many were left out", &limit},
          {"--full-names", "", "Do not shorten C++ names", &full_names}};
}

ViewOptions OutputOptions::view_options() const {
  ViewOptions view{static_cast<Format>(choose("format", format, {"text", "csv", "json"})), output_style()};
  view.style.full_names = full_names;
  if (full_names) view.style.width.reset();
  if (limit && *limit < 1)
    throw Error(fmt::format("--limit {} leaves no row", *limit), "give a number of rows, such as --limit 20",
                ErrorKind::Usage);
  view.limit = limit;
  return view;
}

TextStyle output_style() {
  const std::optional<std::size_t> width = platform::terminal_width(platform::Stream::Out);
  const char* no_colour = std::getenv("NO_COLOR");
  return {width, width && !(no_colour && *no_colour)};
}

Option symbol_path_option(std::vector<std::string>& paths) {
  return {"--symbol-path", "DIR|URL", "Also look for debug files in this folder, store or server", &paths};
}

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace prof::cli
