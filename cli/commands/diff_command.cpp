#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <memory>
#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "cli/wildcards.h"
#include "cli/write_export.h"
#include "core/base/exit_status.h"
#include "core/base/text/letters.h"
#include "core/base/text/path.h"
#include "core/base/text/split.h"
#include "core/export/diff_flame_graph.h"
#include "core/query/health.h"
#include "core/query/run_checks.h"
#include "core/report/diff_view.h"

namespace prof::cli {
namespace {

using Files = std::vector<std::string>;

struct DiffOptions {
  std::string first;  // the positional arguments
  Files rest;
  Files before;
  Files after;
  std::string work;
  std::string per;
  std::optional<double> fail_above;
  std::string format;
  std::string output_path;
  FilterOptions filters;
  OutputOptions output;

  bool names_no_file() const { return first.empty() && rest.empty() && before.empty() && after.empty(); }
  bool writes_file() const { return !output_path.empty() && output_path != "-"; }
};

enum class DiffFormat { Text, Csv, Json, Svg, Html };

Choices<DiffFormat> formats() {
  return {"format",
          {{"text", DiffFormat::Text},
           {"csv", DiffFormat::Csv},
           {"json", DiffFormat::Json},
           {"svg", DiffFormat::Svg},
           {"html", DiffFormat::Html}}};
}

DiffFormat format_of(const DiffOptions& options) {
  if (!options.format.empty()) return formats().parse(options.format);
  const std::string extension = lower_case(from_native_path(to_native_path(options.output_path).extension()));
  if (extension.empty() || extension == ".txt") return DiffFormat::Text;
  const std::string word = extension == ".htm" ? "html" : extension.substr(1);
  if (std::ranges::count(formats().words(), word) > 0) return formats().parse(word);
  throw Error(fmt::format("the name '{}' does not say which format to write", options.output_path),
              "add --format " + formats().listed(), ErrorKind::Usage);
}

ViewOptions view_options_of(const DiffOptions& options, DiffFormat format) {
  ViewOptions view = options.output.view_options();
  view.format = format == DiffFormat::Csv ? Format::Csv : format == DiffFormat::Json ? Format::Json : Format::Text;
  if (options.writes_file()) view.style = {.full_names = view.style.full_names};
  if (view.limit && format == DiffFormat::Svg) {
    throw Error("--limit is for rows, and an svg has none", "leave it out, or use --format html, which has a table too",
                ErrorKind::Usage);
  }
  return view;
}

std::array<Files, 2> default_files() {
  const std::string earlier = std::string(default_recording) + ".old";
  if (std::error_code ignored; !std::filesystem::exists(earlier, ignored)) {
    throw Error(fmt::format("there is no {} to compare {} with", earlier, default_recording),
                "a second `prof record` keeps the first recording under that name; or name two recordings: "
                "prof diff BEFORE AFTER");
  }
  print_status(fmt::format("comparing {} with {}", earlier, default_recording));
  return {Files{earlier}, Files{default_recording}};
}

// Those before, and those after.
std::array<Files, 2> files_of(const DiffOptions& options) {
  if (options.names_no_file()) return default_files();
  const std::string example = "prof diff --before old*.data --after new*.data";
  Files loose = options.rest;
  if (!options.first.empty()) loose.insert(loose.begin(), options.first);
  if (options.before.empty() && options.after.empty()) {
    loose = expand_wildcards(loose);
    if (loose.size() == 2) return {Files{loose[0]}, Files{loose[1]}};
    throw Error(fmt::format("diff needs two recordings, and was given {}", loose.size()),
                loose.size() < 2 ? "for example: prof diff before.data after.data"
                                 : "for several runs, say which side each is on: " + example,
                ErrorKind::Usage);
  }
  if (!loose.empty()) {
    throw Error(fmt::format("'{}' follows neither --before nor --after", loose.front()), "for example: " + example,
                ErrorKind::Usage);
  }
  if (options.before.empty() || options.after.empty())
    throw Error("diff needs both --before and --after", "for example: " + example, ErrorKind::Usage);
  return {expand_wildcards(options.before), expand_wildcards(options.after)};
}

// The amount of each file, in order.
std::vector<double> parse_work(const std::string& text, const std::array<Files, 2>& files) {
  const std::size_t count = files[0].size() + files[1].size();
  const auto refusal = [&] {
    return Error(fmt::format("--work needs two amounts above zero{}, not '{}'",
                             count > 2 ? fmt::format(", or one for each of the {} runs", count) : "", text),
                 "for example: --work 1000,1200", ErrorKind::Usage);
  };
  std::vector<double> amounts;
  for (const std::string_view part : split(text.empty() ? std::string_view("1,1") : text, ',')) {
    const std::string number(part);
    char* end = nullptr;
    amounts.push_back(std::strtod(number.c_str(), &end));
    if (*end != '\0' || !std::isfinite(amounts.back()) || amounts.back() <= 0) throw refusal();
  }
  if (amounts.size() == count) return amounts;
  if (amounts.size() != 2) throw refusal();
  std::vector<double> by_side(files[0].size(), amounts[0]);
  by_side.resize(count, amounts[1]);
  return by_side;
}

// The runs point into `profiles`.
Sides open_runs(const DiffOptions& options, std::deque<Profile>& profiles) {
  const std::array<Files, 2> files = files_of(options);
  const std::vector<double> work = parse_work(options.work, files);
  Sides sides;
  for (const std::size_t side : {0, 1}) {
    for (const std::string& path : files[side]) {
      refuse_to_overwrite(options.output_path, path);
      profiles.push_back(open_recording(path, options.filters));
      sides[side].push_back({.name = path, .profile = &profiles.back(), .work = work[profiles.size() - 1]});
    }
  }
  return sides;
}

void warn_of_missing_symbols(const Sides& sides) {
  for (const std::vector<Run>& side : sides) {
    std::set<std::optional<std::string>> given;
    for (const Run& run : side) {
      if (run.selection && given.insert(symbol_warning(*run.selection)).second)
        cli::warn_of_missing_symbols(*run.selection, run.name);
    }
  }
}

int exit_status_for(const Diff& result, std::optional<double> fail_above) {
  if (!fail_above || !result.selection.grew_significantly_by(*fail_above)) return 0;
  print_status(fmt::format("the {} grew by more than {}%, and beyond {}", result.quantity.noun(), *fail_above,
                           result.has_several_runs()
                               ? "the noise between runs"
                               : "sampling noise; --before and --after would also allow for the noise between runs"));
  return static_cast<int>(ExitStatus::Regression);
}

int run(const DiffOptions& options) {
  if (!options.per.empty() && !options.work.empty())
    throw Error("both --per and --work were given", "choose one", ErrorKind::Usage);
  if (options.fail_above.value_or(0) < 0)
    throw Error("--fail-above needs a percentage from 0", "for example: --fail-above 5", ErrorKind::Usage);
  const DiffFormat format = format_of(options);
  const ViewOptions view = view_options_of(options, format);
  const std::string unit = !options.per.empty() ? "call to " + options.per : options.work.empty() ? "" : "unit of work";

  std::deque<Profile> profiles;
  Sides opened = open_runs(options, profiles);
  std::vector<std::string> warnings = drop_repeated_runs(opened);
  // The user did not choose these two, so they may be of anything.
  if (options.names_no_file() && target_of(profiles[0]) != target_of(profiles[1])) {
    warnings.push_back(fmt::format("the earlier recording is of '{}', and the later of '{}'", target_of(profiles[0]),
                                   target_of(profiles[1])));
  }
  const auto with_waiting = std::ranges::find_if(profiles, [](const Profile& run) { return run.info.covers_waiting; });
  const Filter filter =
      options.filters.filter_of_one_time(with_waiting == profiles.end() ? profiles.front() : *with_waiting);
  const SelectedRuns runs(std::move(opened), filter, options.per);
  const Sides& sides = runs.sides();
  std::ranges::move(comparison_warnings(sides, !unit.empty()), std::back_inserter(warnings));
  const std::vector<std::string> notes = health_notes(sides);

  const Diff result = diff(sides);
  const std::string subject = diff_subject(sides, filter);
  std::string bytes;
  if (format == DiffFormat::Svg || format == DiffFormat::Html) {
    // A picture gets passed on without what the console said.
    std::vector<std::string> doubts;
    doubts.reserve(warnings.size() + notes.size());
    for (const std::string& warning : warnings) doubts.push_back("Warning: " + warning);
    for (const std::string& note : notes) doubts.push_back("Note: " + note);
    const DiffWording wording(result, subject, unit);
    bytes = format == DiffFormat::Svg ? diff_svg(wording, DiffTree(sides), doubts, view.style.full_names)
                                      : diff_html(wording, DiffTree(sides), doubts, view);
  } else {
    bytes = diff_view(result, subject, unit, view);
  }
  write_export({std::move(bytes), notes}, options.writes_file() ? options.output_path : "");
  warn_of_missing_symbols(sides);
  for (const std::string& warning : warnings) print_warning(warning);
  return exit_status_for(result, options.fail_above);
}

// The options of any table, but for --format, which has more choices here.
std::vector<Option> output_options(DiffOptions& options) {
  std::vector<Option> shared = options.output.options();
  std::erase_if(shared, [](const Option& option) { return option.names == "--format"; });
  return joined({{{"--format", "FORMAT", formats().listed("text") + "; the last two are a differential flame graph",
                   &options.format, formats().words()},
                  {"-o,--output", "OUT", "Write to OUT, in the format of its extension unless --format is given",
                   &options.output_path}},
                 shared});
}

}  // namespace

Command diff_command() {
  const auto options = std::make_shared<DiffOptions>();
  return {
      .name = "diff",
      .summary = "Compare the recordings before and after a change, function by function",
      .options = joined(
          {{{"BEFORE", "", "The earlier recording (default prof.data.old)", &options->first},
            {"AFTER", "", "The later one (default prof.data)", &options->rest},
            {.names = "--before",
             .value_name = "FILE",
             .help = "One or more runs before the change; with several, the noise between runs is allowed for",
             .target = &options->before,
             .takes_several = true},
            {.names = "--after",
             .value_name = "FILE",
             .help = "One or more runs after it",
             .target = &options->after,
             .takes_several = true},
            {"--work", "N,M", "The units of work in a run of each side, or in each run; compare the cost of one unit",
             &options->work},
            {"--per", "FUNCTION", "Compare the cost of each counted call to this function", &options->per},
            {"--fail-above", "PERCENT", "Exit with 3 if the time grew significantly by more than this",
             &options->fail_above}},
           output_options(*options),
           options->filters.options()}),
      .examples =
          "  prof diff --module foo                               prof.data.old against prof.data\n"
          "  prof diff before.data after.data --work 1000,1200    the runs did different amounts of work\n"
          "  prof diff --before main*.data --after branch*.data --module foo --fail-above 5\n"
          "  prof diff --before old*.data --after new*.data -o change.svg\n",
      .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
