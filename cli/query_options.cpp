#include "cli/query_options.h"

#include <fmt/ranges.h>

#include <cstdlib>

#include "cli/console.h"
#include "core/base/error.h"
#include "core/base/text/duration.h"
#include "core/base/text/split.h"
#include "core/record/event_request.h"
#include "platform/terminal.h"

namespace prof::cli {
namespace {

Choices<Measure> kinds_of_time() {
  return {"kind of time", {{"running", Measure::Running}, {"waiting", Measure::Waiting}, {"wall", Measure::Both}}};
}

Choices<SortKey> sort_keys() {
  using enum SortKey;
  return {"order", {{"self", Self}, {"total", Total}, {"calls", Calls}, {"name", Name}}};
}

// perf's --sort also chooses what a row is. This gives the keys that do that here, if the list is all of perf's.
std::string keys_for_perf_sort(std::string_view list) {
  const std::map<std::string_view, std::string_view> keys{
      {"comm", "process"}, {"pid", "thread"},      {"tid", "thread"},   {"dso", "module"},
      {"sym", "function"}, {"symbol", "function"}, {"srcline", "line"}, {"srcfile", "file"}};
  std::vector<std::string_view> own;
  for (const std::string_view word : split(list, ',')) {
    if (!keys.contains(word)) return {};
    own.push_back(keys.at(word));
  }
  return fmt::format("{}", fmt::join(own, ","));
}

Option full_names_option(bool& full_names) { return {"--full-names", "", "Do not shorten C++ names", &full_names}; }

}  // namespace

std::vector<Option> FilterOptions::options() {
  return {{"-m,--module", "NAME[,NAME...]", "Keep the samples that pass through this module, and show its functions",
           &typed.modules},
          {"--exclude-module", "NAME[,NAME...]", "Hide this module, and charge its time to its callers",
           &typed.excluded_modules},
          {"--process", "NAME|PID", "Keep this process's samples", &typed.processes},
          {"--thread", "NAME|TID", "Keep this thread's samples", &typed.threads},
          {"--function", "NAME", "Keep the samples that pass through this function", &typed.functions},
          {"--slower-than", "DURATION", "With --function: keep the samples inside its timed calls that took longer",
           &slower_than},
          {"--from", "TIME", "Drop the samples before this time, such as 2 or 500ms", Seconds{&typed.from_seconds}},
          {"--to", "TIME", "Drop the samples from this time on", Seconds{&typed.to_seconds}},
          {"--time", "KIND", "Of a --wall recording, use only: " + kinds_of_time().listed() + " (their sum)", &time,
           kinds_of_time().words()},
          {"-e,--event", "NAME", "Show this event's counts, such as page-faults, in place of time", &event},
          {"--just-my-code", "", "Charge code from system and standard-library headers to your nearest line",
           &just_my_code},
          {"--no-inline", "", "Charge inlined functions to their hosts", &no_inline},
          {"--no-join", "", "Show stacks that were joined to earlier ones as cut", &no_join},
          {"--show-evaluator", "", "Do not fold away the Python interpreter's own frames", &shows_evaluator},
          symbol_path_option(symbol_paths),
          offline_option(is_offline)};
}

Filter FilterOptions::filter() const {
  Filter filter = typed;
  filter.keeps_library_code = !just_my_code;
  filter.keeps_inlined = !no_inline;
  filter.keeps_joins = !no_join;
  if (!time.empty()) filter.measure = kinds_of_time().parse(time);
  filter.event = recorded_event_name(event);
  if (!slower_than.empty()) {
    filter.slower_than = parse_duration(slower_than);
    if (!filter.slower_than) {
      throw Error(fmt::format("--slower-than needs a duration, not '{}'", slower_than),
                  "give a number and a unit, such as 500us, 20ms or 1.5s", ErrorKind::Usage);
    }
  }
  filter.check();
  return filter;
}

Filter FilterOptions::filter_of_one_time(const Profile& profile) const {
  Filter result = filter();
  if (profile.info.covers_waiting && event.empty()) {
    print_note(
        fmt::format("this uses {} time; --time {} chooses", time.empty() ? "running" : time, kinds_of_time().listed()));
  }
  result.measure = result.measure.value_or(Measure::Running);
  return result;
}

std::vector<Option> OutputOptions::options() {
  return {format_option(table_formats(), format),
          {"-n,--limit", "N", "Show at most N rows, and say how many were left out", &limit},
          full_names_option(full_names)};
}

std::vector<Option> OutputOptions::options_without_limit() {
  return {format_option(table_formats(), format), full_names_option(full_names)};
}

ViewOptions OutputOptions::view_options() const {
  ViewOptions view{table_formats().parse(format.empty() ? "text" : format), output_style()};
  view.style.full_names = full_names;
  if (full_names) view.style.width.reset();
  if (limit && *limit < 1)
    throw Error(fmt::format("--limit {} leaves no row", *limit), "give a number of rows, such as --limit 20",
                ErrorKind::Usage);
  view.limit = limit;
  return view;
}

std::vector<Option> RowOptions::options() {
  return {{"--group-by", "KEYS", "Any of " + word_list(GroupKeys::words(), "and") + ", with commas", &group_by},
          {"--sort", "ORDER", "Order the rows by " + sort_keys().listed(), &sort, sort_keys().words()},
          {"--show-samples", "", "Add a column with each row's number of samples; so does -n with no number",
           &shows_samples}};
}

void RowOptions::apply_to(ViewOptions& view) const {
  if (!group_by.empty()) view.keys = GroupKeys::parse(group_by);
  view.shows_samples = shows_samples;
  if (shows_samples && view.format != Format::Text)
    print_warning("--show-samples has no effect: CSV and JSON always have self_samples");
  if (sort.empty()) return;
  if (const std::string keys = keys_for_perf_sort(sort); !keys.empty())
    throw Error("--sort takes " + sort_keys().listed(), "--group-by " + keys + " gives those rows", ErrorKind::Usage);
  view.sort = sort_keys().parse(sort);
}

std::vector<Option> input_options(std::string& path) {
  return {{"FILE", "", "The recording (default prof.data)", &path},
          {"-i,--input", "FILE", "The same, as perf has it", &path}};
}

TextStyle output_style() {
  const std::optional<std::size_t> width = platform::terminal_width(platform::Stream::Out);
  const char* no_colour = std::getenv("NO_COLOR");
  return {width, width && !(no_colour && *no_colour)};
}

Choices<Format> table_formats() {
  return {"format", {{"text", Format::Text}, {"csv", Format::Csv}, {"json", Format::Json}}};
}

Option format_option(const Choices<Format>& formats, std::string& format) {
  return {"--format", "FORMAT", formats.listed(format.empty() ? "text" : format), &format, formats.words()};
}

Option symbol_path_option(std::vector<std::string>& paths) {
  return {"--symbol-path", "DIR|URL", "Also look for debug files in this folder, store or server", &paths};
}

Option offline_option(bool& is_offline) {
  return {"--offline", "", "Seek no names on a symbol server or network share; use what is cached", &is_offline};
}

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace prof::cli
