#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "cli/write_export.h"
#include "core/base/error.h"
#include "core/base/text/choices.h"
#include "core/query/health.h"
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
  SourceOptions source;
  FilterOptions filters;
  OutputOptions output;
};

// A view, and which of the options apply to it.
struct View {
  std::string (*write)(const Selection&, const ViewOptions&);
  bool takes_group_by = false;
  bool takes_min_percent = false;
  bool takes_all_functions = false;
  // gprof's layout is fixed, for the programs that read it. It has no room for notes or for a second kind of time.
  bool has_fixed_layout = false;
  bool shows_counts = true;
};

Choices<View> views() {
  return {"view",
          {{"hotspots", {.write = hotspots_view, .takes_group_by = true, .takes_all_functions = true}},
           {"top-down", {.write = top_down_view, .takes_group_by = true, .takes_min_percent = true}},
           {"bottom-up", {.write = bottom_up_view, .takes_group_by = true, .takes_min_percent = true}},
           {"gprof", {.write = gprof_view, .takes_all_functions = true, .has_fixed_layout = true}},
           {"summary", {.write = summary_view}},
           {"calls", {.write = calls_view, .takes_all_functions = true}},
           {"slow", {.write = slow_view, .takes_all_functions = true, .shows_counts = false}}}};
}

std::vector<std::string> views_that(bool View::* property) {
  const Choices<View> all = views();
  std::vector<std::string> words = all.words();
  std::erase_if(words, [&](const std::string& word) { return !(all.parse(word).*property); });
  return words;
}

ViewOptions view_options(const ReportOptions& options, const View& view) {
  ViewOptions shape = options.output.view_options();
  if (!options.group_by.empty()) shape.keys = GroupKeys::parse(options.group_by);
  shape.min_percent = options.min_percent;
  shape.all_functions = options.all_functions;
  shape.write_start = print;
  if (!options.group_by.empty() && !view.takes_group_by) {
    throw Error("this view has its own grouping",
                "--group-by is for " + word_list(views_that(&View::takes_group_by), "and"), ErrorKind::Usage);
  }
  if (shape.min_percent && (!view.takes_min_percent || *shape.min_percent < 0)) {
    throw Error("--min-percent is a share, from 0, for the trees", "for example: --view top-down --min-percent 2",
                ErrorKind::Usage);
  }
  if (shape.all_functions && (!view.takes_all_functions || !shape.keys.function || shape.keys.has_task())) {
    throw Error("--all-functions needs a view with one row for each function",
                "use it with " + word_list(views_that(&View::takes_all_functions), "or"), ErrorKind::Usage);
  }
  return shape;
}

int run(const ReportOptions& options) {
  const View view = views().parse(options.view);
  const ViewOptions shape = view_options(options, view);
  const Filter filter = options.filters.filter();

  Profile profile = open_recording(options.input, options.filters);
  if (options.open) {
    const std::string page = options.input + ".html";
    write_page(Selection(profile, filter), options.input, options.source, page);
    if (!platform::open_in_browser(page)) print_note("no browser could be started here: open that file in one");
    return 0;
  }
  if (options.all_functions) list_every_function(profile, filter, options.filters);
  const Selection selection(profile, view.has_fixed_layout ? options.filters.filter_of_one_time(profile) : filter);
  print(view.write(selection, shape));
  warn_of_missing_symbols(selection, options.input);
  if (shape.format == Format::Text && !view.has_fixed_layout) return 0;
  // The other views say these in their text.
  for (const std::string& note : slower_than_notes(selection)) print_note(note);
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
          .options =
              joined({{{"FILE", "", "The recording (default prof.data)", &options->input},
                       {"--view", "VIEW", views().listed(options->view), &options->view, views().words()},
                       {"--group-by", "KEYS", "Any of " + word_list(GroupKeys::words(), "and") + ", with commas",
                        &options->group_by},
                       {"--all-functions", "", "Also list the functions that have no samples", &options->all_functions},
                       {"--min-percent", "PERCENT", "In a tree, hide smaller branches (default 0.5 in text)",
                        &options->min_percent},
                       {"--open", "", "Write FILE.html, and show it in the browser", &options->open}},
                      options->source.options(),
                      options->output.options(),
                      options->filters.options()}),
          .examples =
              "  prof report --module foo                    the functions of foo.dll or libfoo.so\n"
              "  prof report --module foo --view top-down    what its entry points spend their time on\n"
              "  prof report --view bottom-up                who calls the hot functions\n"
              "  prof report --view slow                     the slowest calls of a --time-calls recording\n"
              "  prof report --function run --slower-than 500us    what those calls spent their time on\n"
              "  prof report --group-by thread,module\n"
              "  prof report run.data --from 2 --to 5 --format json\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
