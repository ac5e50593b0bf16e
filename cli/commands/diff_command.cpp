#include <fmt/core.h>

#include <array>
#include <cmath>
#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "core/base/exit_status.h"
#include "core/base/text/split.h"
#include "core/query/health.h"
#include "core/query/per_call.h"
#include "core/report/diff_view.h"

namespace prof::cli {
namespace {

struct DiffOptions {
  std::array<std::string, 2> inputs;
  std::string work;
  std::string per;
  std::optional<double> fail_above;
  FilterOptions filters;
  OutputOptions output;
};

std::array<double, 2> parse_work(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, ',');
  std::array<double, 2> work{};
  for (std::size_t side = 0; side < work.size(); ++side) {
    const std::string number(parts.size() == work.size() ? parts[side] : "");
    char* end = nullptr;
    work[side] = std::strtod(number.c_str(), &end);
    if (*end != '\0' || !std::isfinite(work[side]) || work[side] <= 0) {
      throw Error(fmt::format("--work needs two amounts above zero, not '{}'", text), "for example: --work 1000,1200",
                  ErrorKind::Usage);
    }
  }
  return work;
}

Selection select(const Profile& profile, const Filter& filter, const std::string& path) {
  try {
    return {profile, filter};
  } catch (const Error& error) {
    throw Error(fmt::format("in '{}', {}", path, error.what()), error.hint(), error.kind());
  }
}

int run(const DiffOptions& options) {
  const auto& [before_path, after_path] = options.inputs;
  if (after_path.empty())
    throw Error("diff needs two recordings", "for example: prof diff prof.data.old prof.data", ErrorKind::Usage);
  if (!options.per.empty() && !options.work.empty())
    throw Error("both --per and --work were given", "choose one", ErrorKind::Usage);
  if (options.fail_above.value_or(0) < 0)
    throw Error("--fail-above needs a percentage from 0", "for example: --fail-above 5", ErrorKind::Usage);
  const ViewOptions view = options.output.view_options();
  std::array<double, 2> work = options.work.empty() ? std::array{1.0, 1.0} : parse_work(options.work);

  const Profile old_profile = open_recording(before_path, options.filters);
  const Profile new_profile = open_recording(after_path, options.filters);
  Filter filter = options.filters.filter_of_one_time(old_profile.info.covers_waiting ? old_profile : new_profile);
  if (!options.per.empty()) filter = filter_per_call(std::move(filter), options.per);
  const Selection before = select(old_profile, filter, before_path);
  const Selection after = select(new_profile, filter, after_path);
  if (!options.per.empty()) {
    work = {static_cast<double>(counted_calls_to(options.per, before, before_path)),
            static_cast<double>(counted_calls_to(options.per, after, after_path))};
  }

  const Diff result = diff(before, after, work[0], work[1]);
  const std::string unit = !options.per.empty() ? "call to " + options.per : options.work.empty() ? "" : "unit of work";
  print(diff_view(result, filter.modules.empty() ? "All" : after.module_names(), unit, view));
  for (const auto& [side, path] : {std::pair(&before, before_path), std::pair(&after, after_path)}) {
    for (const std::string& note : health_notes(*side)) print_note(fmt::format("{}: {}", path, note));
    warn_of_missing_symbols(*side, path);
  }
  if (old_profile.info.covers_kernel != new_profile.info.covers_kernel)
    print_warning("only one of the recordings has time in the kernel");

  if (!options.fail_above || !result.selection.grew_significantly_by(*options.fail_above)) return 0;
  print_status(fmt::format("the time grew significantly, by more than {}%", *options.fail_above));
  return static_cast<int>(ExitStatus::Regression);
}

}  // namespace

Command diff_command() {
  const auto options = std::make_shared<DiffOptions>();
  return {.name = "diff",
          .summary = "Compare two recordings, function by function",
          .options =
              joined({{{"BEFORE", "", "The earlier recording", &options->inputs[0]},
                       {"AFTER", "", "The later one", &options->inputs[1]},
                       {"--work", "N,M", "The units of work in each; compare the cost of one unit", &options->work},
                       {"--per", "FUNCTION", "Compare the cost of each counted call to this function", &options->per},
                       {"--fail-above", "PERCENT", "Exit with 3 if the time grew significantly by more than this",
                        &options->fail_above}},
                      options->output.options(),
                      options->filters.options()}),
          .examples =
              "  prof diff prof.data.old prof.data --module foo\n"
              "  prof diff before.data after.data --work 1000,1200    the runs did different amounts of work\n"
              "  prof diff main.data branch.data --module foo --fail-above 5\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
