#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/query_options.h"
#include "cli/run_session.h"
#include "cli/top/top_screen.h"

namespace prof::cli {
namespace {

constexpr double usual_interval_seconds = 1;
constexpr double usual_window_seconds = 10;

struct TopOptions {
  RecordOptions target;
  std::optional<double> interval_seconds;
  std::optional<double> window_seconds;
  RowOptions rows;
  OutputOptions output;
  FilterOptions filters;
};

Nanoseconds time_within(const char* option, double seconds, double least, double most) {
  if (seconds < least || seconds > most)
    throw Error(fmt::format("{} {} is out of range", option, seconds),
                fmt::format("give from {} to {} seconds", least, most), ErrorKind::Usage);
  return std::chrono::round<Nanoseconds>(std::chrono::duration<double>(seconds));
}

// --module chooses what is shown, and also the processes if nothing else does. Nothing after --to could be shown.
RecordPlan plan_of(const TopOptions& options, const Filter& filter) {
  RecordOptions target = options.target;
  if (!target.has_target()) target.wanted.modules = filter.modules;
  if (!filter.event.empty()) target.events = {options.filters.event};
  target.symbol_paths = options.filters.symbol_paths;
  if (filter.to_seconds) {
    const double left = *filter.to_seconds - target.delay_seconds.value_or(0);
    if (left <= 0) throw Error("--to leaves no time after --delay", "both count from the start", ErrorKind::Usage);
    target.duration_seconds = std::min(target.duration_seconds.value_or(left), left);
  }
  RecordPlan plan = target.plan();
  plan.named_modules = filter.modules;
  return plan;
}

TopScreen::Settings settings_of(const TopOptions& options) {
  if (!options.filters.slower_than.empty()) {
    throw Error("--slower-than needs timed calls, which are known only when a recording ends",
                "use `prof record --time-calls MODULE`, and then `prof report --function NAME --slower-than DURATION`",
                ErrorKind::Usage);
  }
  // Here --event also says what to sample, so it can have a period.
  FilterOptions filters = options.filters;
  filters.event = filters.event.substr(0, filters.event.find(':'));
  LiveQuery query{filters.filter(), options.output.view_options(), options.filters.shows_evaluator};
  options.rows.apply_to(query.view);
  if (query.view.sort == SortKey::Calls)
    throw Error("top does not count calls",
                "use `prof record --count-calls MODULE`, and then `prof report --sort calls`", ErrorKind::Usage);
  if (query.filter.measure.value_or(Measure::Running) != Measure::Running && !options.target.wall)
    throw Error("--time needs waiting time", "add --wall", ErrorKind::Usage);
  return {std::move(query),
          time_within("--interval", options.interval_seconds.value_or(usual_interval_seconds), 0.1, 3600),
          time_within("--window", options.window_seconds.value_or(usual_window_seconds), 0.1, 3600),
          options.filters.symbol_paths, options.filters.is_offline};
}

int run(const TopOptions& options) {
  const TopScreen::Settings settings = settings_of(options);
  const RecordPlan plan = plan_of(options, settings.query.filter);
  RecordOptions target = options.target;
  target.is_offline = settings.is_offline;
  return with_launch_statuses("top", plan, [&] {
    TopScreen screen(settings);
    const int status = run_session(target, plan, screen, &screen.window(), screen);
    if (screen.was_quit()) return 0;
    if (const std::optional<Error>& why = screen.why_always_empty()) {
      if (plan.command.empty()) throw Error(*why);
      print_error(*why);
    }
    return status;
  });
}

}  // namespace

Command top_command() {
  const auto options = std::make_shared<TopOptions>();
  return {.name = "top",
          .summary = "Show a live table of where a program's time is going",
          .options = joined({options->target.target_options(),
                             options->target.sampling_options(),
                             {{"--interval", "DURATION", "Show a new table this often (default 1s)",
                               Seconds{&options->interval_seconds}},
                              {"--window", "DURATION", "Each table is of this much of the latest time (default 10s)",
                               Seconds{&options->window_seconds}}},
                             options->rows.options(),
                             options->output.options(),
                             options->filters.options(),
                             {options->target.command_option()}}),
          .examples =
              "  prof top -p 4242                  s, t and n sort, space pauses, q quits\n"
              "  prof top --module foo             its functions, in whichever processes load it\n"
              "  prof top --module foo -- ./host   the same in a program that prof runs\n"
              "  prof top -a -d 1m --interval 10s --group-by process > load.txt\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
