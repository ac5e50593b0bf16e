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
#include "core/query/choose_source.h"
#include "core/query/health.h"
#include "symbolize/code/listing.h"

namespace prof::cli {
namespace {

struct AnnotateOptions {
  std::string subject;
  std::string input;
  bool shows_assembly = false;
  SourceOptions source;
  FilterOptions filters;
  OutputOptions output;
};

void note_missing_source(SourceCache& sources, const SourceFile& file, ModuleId module) {
  if (!sources.read(file, module))
    print_note(fmt::format("{} was not found, or cannot be read: name its tree with --source-path", file.path));
}

void annotate_file(const AnnotateOptions& options, const Selection& selection, const SourceChoice& choice,
                   const ViewOptions& view) {
  const FileLines lines = file_lines(selection, choice.entries);
  SourceCache sources(selection.profile(), options.source);
  print(annotate_file_view(
      selection, lines, choice.line, [&](const SourceFile& file) { return sources.read(file, choice.module); }, view));
  note_missing_source(sources, *lines.file.source, choice.module);
}

void annotate_function(const AnnotateOptions& options, const Selection& selection,
                       const std::vector<FunctionId>& functions, const ViewOptions& view,
                       const std::optional<SourceLine>& focus = std::nullopt) {
  const FunctionLines lines = function_lines(selection, functions);

  const bool has_lines =
      std::ranges::any_of(lines.own, [](const FunctionLines::File& file) { return file.source != nullptr; });
  std::vector<Listing> listings;
  if (options.shows_assembly) {
    ChildSymbolizer symbolizer(options.filters.is_offline);
    listings = make_listings(selection, lines, symbolizer, {options.filters.symbol_paths, view.style.full_names});
  }
  SourceCache sources(selection.profile(), options.source);
  const ModuleId module = *selection.functions()[functions.front()].module;
  print(annotate_view(
      selection, functions, lines, listings, [&](const SourceFile& file) { return sources.read(file, module); }, view,
      focus));

  if (!has_lines && !options.shows_assembly) {
    print_note(
        fmt::format("it has no line information: `prof symbols{}` says why{}", file_argument(options.input),
                    selection.profile().modules[module].has_binary() ? ", and --asm shows its instructions" : ""));
  } else if (has_lines && lines.own.front().source) {
    note_missing_source(sources, *lines.own.front().source, module);
  }
}

void annotate(const AnnotateOptions& options, const Selection& selection, const ViewOptions& view) {
  if (options.subject.empty()) {
    annotate_function(options, selection, with_other_copies(selection, hottest_function(selection)), view);
    if (const std::optional<std::string> note = library_code_note(selection)) print_note(*note);
  } else if (const std::optional<SourceChoice> source = choose_source(selection, options.subject); !source) {
    annotate_function(options, selection, choose_function(selection, options.subject), view);
  } else if (options.shows_assembly) {
    const SourceLine focus{(*source->entries.begin())->path, source->line};
    annotate_function(options, selection, with_other_copies(selection, hottest_function_in(selection, *source)), view,
                      focus.line > 0 ? std::optional(focus) : std::nullopt);
  } else {
    annotate_file(options, selection, *source, view);
  }
}

// `prof annotate other.data` names no function. By its name, that is so also if the file is missing or unreadable.
void find_recording(AnnotateOptions& options) {
  if (!options.input.empty()) return;
  const std::string& word = options.subject;
  const bool names_recording = is_recording(word) || word.ends_with(".data") || word.ends_with(".data.old");
  options.input = names_recording ? std::exchange(options.subject, {}) : default_recording;
}

int run(const AnnotateOptions& options) {
  const ViewOptions view = options.output.view_options();
  const Filter filter = options.filters.filter();
  const Profile profile = open_recording(options.input, options.filters);
  const Selection selection(profile, filter);
  annotate(options, selection, view);
  for (const std::string& note : filter_notes(selection)) print_note(note);
  return 0;
}

}  // namespace

Command annotate_command() {
  const auto options = std::make_shared<AnnotateOptions>();
  return {.name = "annotate",
          .summary = "Show a function or a source file, with the time of each line",
          .options = joined({{{"FUNCTION", "",
                               "A name as a report prints it, SOURCE:NAME or MODULE!NAME; or a source file, as "
                               "SOURCE[:LINE]. By default, the hottest function",
                               &options->subject}},
                             input_options(options->input),
                             {{"--asm", "", "Show the instructions under their source lines, the hottest first",
                               &options->shows_assembly}},
                             options->source.options(),
                             options->output.options_without_limit(),
                             options->filters.options()}),
          .examples =
              "  prof annotate --module foo --just-my-code    the hottest function\n"
              "  prof annotate mix\n"
              "  prof annotate plugin.cpp\n"
              "  prof annotate 'dsp::mix(float*, int)' --asm\n"
              "  prof annotate mix customer.data --source-path ~/src/plugin\n",
          .run = [options] {
            find_recording(*options);
            return with_hints_naming(options->input, [&] { return run(*options); });
          }};
}

}  // namespace prof::cli
