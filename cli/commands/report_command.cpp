#include <array>
#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "cli/write_export.h"
#include "core/base/text/nearest.h"
#include "platform/browser.h"

namespace prof::cli {
namespace {

struct ReportOptions {
  std::string input = default_recording;
  std::string view = "hotspots";
  std::string group_by;
  std::optional<double> min_percent;
  bool all_functions = false;
  bool open = false;
  FilterOptions filters;
  OutputOptions output;
};

ViewOptions view_options(const ReportOptions& options) {
  ViewOptions view = options.output.view_options();
  const bool is_tree = options.view == "top-down" || options.view == "bottom-up";
  const auto refuse_unless = [](bool is_fine, const char* cause, const char* hint) {
    if (!is_fine) throw Error(cause, hint, ErrorKind::Usage);
  };
  if (!options.group_by.empty()) view.keys = GroupKeys::parse(options.group_by);
  view.min_percent = options.min_percent;
  view.all_functions = options.all_functions;
  refuse_unless(options.group_by.empty() || is_tree || options.view == "hotspots", "this view has its own grouping",
                "--group-by is for hotspots, top-down and bottom-up");
  refuse_unless(!view.min_percent || (is_tree && *view.min_percent >= 0),
                "--min-percent is a share, from 0, for the trees", "for example: --view top-down --min-percent 2");
  refuse_unless(
      !view.all_functions || (!is_tree && options.view != "summary" && view.keys.function && !view.keys.has_task()),
      "--all-functions needs a view with one row for each function", "use it with hotspots, gprof or calls");
  return view;
}

int run(const ReportOptions& options) {
  constexpr std::array views{hotspots_view, top_down_view, bottom_up_view, gprof_view, summary_view, calls_view};
  const auto view =
      views[choose("view", options.view, {"hotspots", "top-down", "bottom-up", "gprof", "summary", "calls"})];
  const ViewOptions shape = view_options(options);
  const Filter filter = options.filters.filter();

  Profile profile = open_recording(options.input, options.filters.symbol_paths);
  if (options.open) {
    const std::string page = options.input + ".html";
    write_export(page_with_source(Selection(profile, filter), {}), page);
    if (!platform::open_in_browser(page)) print_note("no browser could be started here: open that file in one");
    return 0;
  }
  if (options.all_functions) list_every_function(profile, filter, options.filters.symbol_paths);
  const Selection selection(profile, view == gprof_view ? options.filters.filter_of_one_time(profile) : filter);
  print(view(selection, shape));
  warn_of_missing_symbols(selection, options.input);
  if (shape.format == Format::Text && view != gprof_view) return 0;
  // The other views say these in their text.
  if (const MeasuredCalls calls(selection); !calls.why_blank().empty()) print_note(calls.why_blank());
  if (shape.format == Format::Csv && shape.limit) print_note("--limit may have left out rows; JSON says how many");
  if (options.all_functions) print_note("no samples does not mean never called");
  return 0;
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  return {.name = "report",
          .summary = "Show where a recording's time went",
          .options =
              joined({{{"FILE", "", "The recording (default prof.data)", &options->input},
                       {"--view", "VIEW", "hotspots (default), top-down, bottom-up, gprof, summary or calls",
                        &options->view, "hotspots top-down bottom-up gprof summary calls"},
                       {"--group-by", "KEYS", "Any of function, module, process, thread, file and line, with commas",
                        &options->group_by},
                       {"--all-functions", "", "Also list the functions that have no samples", &options->all_functions},
                       {"--min-percent", "PERCENT", "In a tree, hide smaller branches (default 0.5 in text)",
                        &options->min_percent},
                       {"--open", "", "Write FILE.html, and show it in the browser", &options->open}},
                      options->output.options(),
                      options->filters.options()}),
          .examples =
              "  prof report --module foo                    the functions of foo.dll or libfoo.so\n"
              "  prof report --module foo --view top-down    what its entry points spend their time on\n"
              "  prof report --view bottom-up                who calls the hot functions\n"
              "  prof report --group-by thread,module\n"
              "  prof report run.data --from 2 --to 5 --format json\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
