#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "cli/write_export.h"
#include "core/base/error.h"
#include "core/base/text/choices.h"
#include "core/base/text/letters.h"
#include "core/query/health.h"
#include "platform/browser.h"

namespace prof::cli {
namespace {

constexpr const char* usual_view = "hotspots";

struct ReportOptions {
  std::string input = default_recording;
  std::string view;
  std::string callers_of;
  std::string output_path;
  std::optional<double> min_percent;
  bool all_functions = false;
  bool open = false;
  RowOptions rows;
  SourceOptions source;
  FilterOptions filters;
  OutputOptions output;
};

// A view, and which of the options apply to it.
struct View {
  std::string (*write)(const Selection&, const ViewOptions&);
  bool takes_group_by = false;
  bool takes_sort = false;
  bool takes_min_percent = false;
  bool takes_all_functions = false;
  // gprof's layout is fixed, for the programs that read it. It has no room for notes or for a second kind of time.
  bool has_fixed_layout = false;
  bool shows_counts = true;
};

Choices<View> views() {
  return {
      "view",
      {{"hotspots", {.write = hotspots_view, .takes_group_by = true, .takes_sort = true, .takes_all_functions = true}},
       {"top-down", {.write = top_down_view, .takes_group_by = true, .takes_min_percent = true}},
       {"bottom-up", {.write = bottom_up_view, .takes_group_by = true, .takes_min_percent = true}},
       {"gprof", {.write = gprof_view, .takes_all_functions = true, .has_fixed_layout = true}},
       {"summary", {.write = summary_view}},
       {"calls", {.write = calls_view, .takes_sort = true, .takes_all_functions = true}},
       {"slow", {.write = slow_view, .takes_all_functions = true, .shows_counts = false}}}};
}

std::vector<std::string> views_that(bool View::* property) {
  const Choices<View> all = views();
  std::vector<std::string> words = all.words();
  std::erase_if(words, [&](const std::string& word) { return !(all.parse(word).*property); });
  return words;
}

View chosen_view(const ReportOptions& options) {
  if (options.callers_of.empty()) return views().parse(options.view.empty() ? usual_view : options.view);
  if (!options.view.empty() && options.view != "bottom-up")
    throw Error("--callers is a view of its own", "leave out --view, or use --function to filter that view",
                ErrorKind::Usage);
  return {.write = callers_view, .takes_group_by = true, .takes_min_percent = true};
}

ViewOptions view_options(const ReportOptions& options, const View& view) {
  ViewOptions shape = options.output.view_options();
  options.rows.apply_to(shape);
  shape.min_percent = options.min_percent;
  shape.all_functions = options.all_functions;
  if (options.output_path.empty()) {
    shape.write_start = print;
  } else {
    shape.style = {.full_names = shape.style.full_names};
  }
  if (shape.sort && !view.takes_sort)
    throw Error("this view has its own order", "--sort is for " + word_list(views_that(&View::takes_sort), "and"),
                ErrorKind::Usage);
  if (shape.shows_samples && view.write != hotspots_view)
    print_warning("--show-samples has no effect here: it is for the hotspots view");
  if (!options.rows.group_by.empty() && !view.takes_group_by) {
    throw Error("this view has its own grouping",
                "--group-by is for " + word_list(views_that(&View::takes_group_by), "and"), ErrorKind::Usage);
  }
  if (shape.min_percent && (!view.takes_min_percent || *shape.min_percent < 0)) {
    throw Error("--min-percent is a share, from 0, for the trees", "for example: --view top-down --min-percent 2",
                ErrorKind::Usage);
  }
  if (shape.all_functions && (!view.takes_all_functions || !shape.keys.function || shape.keys.has_task())) {
    throw Error("--all-functions needs a view with one row for each function",
                view.takes_all_functions ? "leave out --group-by"
                                         : "use it with " + word_list(views_that(&View::takes_all_functions), "or"),
                ErrorKind::Usage);
  }
  return shape;
}

// These are no error, as scripts may have them.
void warn_of_unused_options(const ReportOptions& options) {
  if (!options.open) {
    if (options.source.any_given())
      print_warning("a report has no source, so the options for source files have no effect without --open");
    return;
  }
  const std::pair<bool, const char*> unused[] = {{!options.view.empty(), "--view"},
                                                 {!options.rows.group_by.empty(), "--group-by"},
                                                 {!options.rows.sort.empty(), "--sort"},
                                                 {options.rows.shows_samples, "--show-samples"},
                                                 {options.all_functions, "--all-functions"},
                                                 {options.min_percent.has_value(), "--min-percent"},
                                                 {!options.output.format.empty(), "--format"},
                                                 {options.output.limit.has_value(), "--limit"},
                                                 {options.output.full_names, "--full-names"}};
  for (const auto& [is_given, name] : unused) {
    if (is_given)
      print_warning(std::string(name) + " has no effect with --open: the page has every view, and its own controls");
  }
}

void check_output_path(const ReportOptions& options) {
  refuse_to_overwrite(options.output_path, options.input);
  const std::string name = lower_case(options.output_path);
  if (!options.open && (name.ends_with(".html") || name.ends_with(".svg")))
    throw Error("a report is text, CSV or JSON",
                "`prof export` writes that file, from the same recording, filters and -o", ErrorKind::Usage);
  if (options.open && !options.callers_of.empty())
    throw Error("--callers is a view in text", "leave out --open; in the page, select the function to see its callers",
                ErrorKind::Usage);
}

int run(ReportOptions options) {
  if (options.output_path == "-") options.output_path.clear();
  // As for export, the format follows from the file's name.
  for (const std::string format : {"csv", "json"}) {
    if (options.output.format.empty() && lower_case(options.output_path).ends_with('.' + format))
      options.output.format = format;
  }
  const View view = chosen_view(options);
  const ViewOptions shape = view_options(options, view);
  Filter filter = options.filters.filter();
  filter.callers_of = options.callers_of;
  check_output_path(options);
  warn_of_unused_options(options);

  Profile profile = open_recording(options.input, options.filters);
  if (options.open) {
    const std::string page = options.output_path.empty() ? options.input + ".html" : options.output_path;
    write_page(Selection(profile, filter), options.input, options.source, page);
    try {
      platform::open_in_browser(page);
    } catch (const Error& error) {
      print_note(fmt::format("open that file in a browser, as none could be started here: {}", error.what()));
    }
    return 0;
  }
  if (options.all_functions) list_every_function(profile, filter, options.filters);
  const Selection selection(profile, view.has_fixed_layout ? options.filters.filter_of_one_time(profile) : filter);
  std::string report = view.write(selection, shape);
  if (shape.format == Format::Text) report = naming_recording(std::move(report), options.input);
  write_export({std::move(report)}, options.output_path);
  warn_of_missing_symbols(selection, options.input);
  if (shape.format == Format::Text && !view.has_fixed_layout) return 0;
  // The other views say these in their text.
  for (const std::string& note : filter_notes(selection)) print_note(note);
  if (view.shows_counts && !selection.calls().why_blank().empty()) print_note(selection.calls().why_blank());
  if (shape.format == Format::Csv && shape.limit) print_note("--limit may have left out rows; JSON says how many");
  if (options.all_functions && view.shows_counts) print_note("no samples does not mean never called");
  return 0;
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  return {.name = "report",
          .summary = "Show where a recording's time went",
          .options = joined(
              {input_options(options->input),
               {{"--view", "VIEW", views().listed(usual_view), &options->view, views().words()},
                {"--callers", "FUNCTION", "Show the tree of this function's callers, in every module",
                 &options->callers_of}},
               options->rows.options(),
               {{"--all-functions", "", "Also list the functions that have no samples", &options->all_functions},
                {"--min-percent", "PERCENT", "In a tree, hide smaller branches (default 0.5 in text)",
                 &options->min_percent},
                {"--open", "", "Write FILE.html, and show it in the browser", &options->open},
                {"-o,--output", "OUT", "Write to OUT, not to standard output or FILE.html", &options->output_path}},
               options->source.options(),
               options->output.options(),
               options->filters.options()}),
          .examples =
              "  prof report --module foo                    the functions of foo.dll or libfoo.so\n"
              "  prof report --module foo --view top-down    what its entry points spend their time on\n"
              "  prof report --view bottom-up                who calls the hot functions\n"
              "  prof report --module foo --just-my-code     without rows for std:: and system headers\n"
              "  prof report --callers mix                   who calls it, up through the host\n"
              "  prof report --view slow                     the slowest calls of a --time-calls recording\n"
              "  prof report --function run --slower-than 500us    what those calls spent their time on\n"
              "  prof report --event page-faults             of a recording made with -e\n"
              "  prof report --group-by thread,module\n"
              "  prof report run.data --from 2 --to 5 --format json\n",
          .run = [options] { return with_hints_naming(options->input, [&] { return run(*options); }); }};
}

}  // namespace prof::cli
