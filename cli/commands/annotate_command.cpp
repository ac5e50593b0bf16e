#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "cli/source_cache.h"
#include "core/query/choose_function.h"
#include "core/query/health.h"
#include "symbolize/code/listing.h"

namespace prof::cli {
namespace {

struct AnnotateOptions {
  std::string function;
  std::string input = default_recording;
  bool shows_assembly = false;
  SourceOptions source;
  FilterOptions filters;
  OutputOptions output;
};

int run(const AnnotateOptions& options) {
  if (options.function.empty())
    throw Error("no function was given", "for example: prof annotate mix; `prof report` lists them", ErrorKind::Usage);
  const ViewOptions view = options.output.view_options();
  Filter filter = options.filters.filter();
  filter.keeps_inlined = true;
  const Profile profile = open_recording(options.input, options.filters);
  const Selection selection(profile, filter);
  const std::vector<FunctionId> functions = choose_function(selection, options.function);
  const FunctionLines lines = function_lines(selection, functions);

  const bool has_lines =
      std::ranges::any_of(lines.own, [](const FunctionLines::File& file) { return file.source != nullptr; });
  std::vector<Listing> listings;
  if (options.shows_assembly) {
    ChildSymbolizer symbolizer(options.filters.is_offline);
    listings = make_listings(selection, lines, symbolizer, {options.filters.symbol_paths, view.style.full_names});
  }
  SourceCache sources(profile, options.source);
  const ModuleId module = *selection.functions()[functions.front()].module;
  print(annotate_view(
      selection, functions, lines, listings, [&](const SourceFile& file) { return sources.read(file, module); }, view));

  for (const std::string& note : slower_than_notes(selection)) print_note(note);
  if (!has_lines && !options.shows_assembly) {
    print_note(fmt::format("it has no line information: `prof symbols{}` says why, and --asm shows its instructions",
                           file_argument(options.input)));
  } else if (has_lines && lines.own.front().source && !sources.read(*lines.own.front().source, module)) {
    print_note(fmt::format("{} was not found: name its tree with --source-path", lines.own.front().source->path));
  }
  return 0;
}

}  // namespace

Command annotate_command() {
  const auto options = std::make_shared<AnnotateOptions>();
  return {.name = "annotate",
          .summary = "Show a function's source or instructions, with the time of each line",
          .options = joined(
              {{{"FUNCTION", "", "A name as a report prints it, or FILE:NAME, or MODULE!NAME", &options->function},
                {"FILE", "", "The recording (default prof.data)", &options->input},
                {"--asm", "", "Show the instructions, under their source lines", &options->shows_assembly}},
               options->source.options(),
               options->output.options_without_limit(),
               options->filters.options()}),
          .examples =
              "  prof annotate mix\n"
              "  prof annotate 'dsp::mix(float*, int)' --asm\n"
              "  prof annotate mix customer.data --source-path ~/src/plugin\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
