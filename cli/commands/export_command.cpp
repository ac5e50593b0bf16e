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
#include "core/export/file_names.h"
#include "core/export/gzip.h"
#include "core/query/health.h"
#include "platform/redirection.h"
#include "platform/terminal.h"

namespace prof::cli {
namespace {

struct ExportOptions {
  std::string input = default_recording;
  std::string format;
  std::string output;
  bool sample_arcs = false;
  bool no_source = false;
  SourceOptions source;
  FilterOptions filters;

  // Empty for standard output.
  std::string output_path() const { return output == "-" ? "" : output; }
};

struct ExportFormat {
  Export (*write)(const Selection&, const ExportOptions&) = nullptr;  // null for the page
  const char* binary_file = nullptr;                                  // the usual name, for a format that is not text
  bool takes_sample_arcs = false;
  bool shows_waiting = false;  // beside running time; the others have room for one kind of time
};

template <Export (*write)(const Selection&)>
Export without_options(const Selection& selection, const ExportOptions& /*options*/) {
  return write(selection);
}

Export write_gprof(const Selection& selection) { return {gprof_view(selection, {.style = {.full_names = true}})}; }

Export write_gmon(const Selection& selection, const ExportOptions& options) {
  return to_gmon(selection, options.sample_arcs);
}

// Tools that open such a file go by its name to tell whether it is compressed.
Export write_firefox(const Selection& selection, const ExportOptions& options) {
  Export result = to_firefox(selection);
  if (lower_case(options.output).ends_with(".gz")) result.bytes = gzip(result.bytes);
  return result;
}

Choices<ExportFormat> formats() {
  return {"--format",
          {{"gprof", {.write = without_options<write_gprof>}},
           {"gprof-cc", {.write = without_options<to_gprof_cc>}},
           {"gmon", {.write = write_gmon, .binary_file = "gmon.out", .takes_sample_arcs = true}},
           {"folded", {.write = without_options<to_folded>}},
           {"pprof", {.write = without_options<to_pprof>, .binary_file = "profile.pb.gz"}},
           {"firefox", {.write = write_firefox, .shows_waiting = true}},
           {"speedscope", {.write = without_options<to_speedscope>}},
           {"callgrind", {.write = without_options<to_callgrind>}},
           {"svg", {.write = without_options<to_svg>}},
           {"html", {.shows_waiting = true}}}};
}

std::string format_name(const ExportOptions& options) {
  if (!options.format.empty()) return options.format;
  if (options.output_path().empty()) {
    throw Error("no --format was given",
                fmt::format("choose from: {}\nor name a file that tells, such as -o flame.svg", formats().listed()),
                ErrorKind::Usage);
  }
  const std::vector<std::string> names = formats_for_file(options.output);
  if (names.size() == 1) return names.front();
  if (names.empty()) {
    throw Error(fmt::format("the name '{}' does not tell which format to write", options.output),
                "add --format " + formats().listed(), ErrorKind::Usage);
  }
  throw Error(fmt::format("the name '{}' fits several formats", options.output),
              "add --format " + word_list(names, "or"), ErrorKind::Usage);
}

void check_options(const ExportOptions& options, const std::string& name, const ExportFormat& format) {
  if (options.sample_arcs && !format.takes_sample_arcs)
    throw Error("--sample-arcs is for --format gmon", "leave it out", ErrorKind::Usage);
  // These are only warnings, because a script may pass the same options for every format.
  const bool holds_source = !format.write;
  if (options.no_source && !holds_source)
    print_warning(fmt::format("--no-source has no effect: {} holds no source text; only html does", name));
  if (options.source.any_given() && (!holds_source || options.no_source)) {
    print_warning(fmt::format("--source-path and --source-encoding have no effect: {} reads no source",
                              holds_source ? "html with --no-source" : name));
  }
}

void refuse_terminal(const std::string& name, const char* usual_file) {
  if (platform::is_terminal(platform::Stream::Out)) {
    throw Error(fmt::format("{} is a binary format, which is not written to a terminal", name),
                fmt::format("add -o {}", usual_file), ErrorKind::Usage);
  }
}

void warn_of_reencoding(const std::string& name, const char* usual_file) {
  if (platform::shells_may_reencode_output()) {
    print_warning(
        fmt::format("{} is a binary format, which PowerShell 5.1 corrupts in a pipe or a redirection; -o {} is safe",
                    name, usual_file));
  }
}

int run(const ExportOptions& options) {
  const std::string name = format_name(options);
  const ExportFormat format = formats().parse(name);
  const std::string path = options.output_path();
  check_options(options, name, format);
  const bool prints_binary = format.binary_file && path.empty();
  if (prints_binary) refuse_terminal(name, format.binary_file);
  refuse_to_overwrite(options.output, options.input);

  const Profile profile = open_recording(options.input, options.filters);
  const Selection selection(
      profile, format.shows_waiting ? options.filters.filter() : options.filters.filter_of_one_time(profile));
  if (format.write) {
    write_export(format.write(selection, options), path);
  } else {
    write_page(selection, options.input, options.no_source ? std::nullopt : std::optional(options.source), path);
  }
  if (prints_binary) warn_of_reencoding(name, format.binary_file);
  for (const std::string& note : filter_notes(selection)) print_note(note);
  return 0;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  return {.name = "export",
          .summary = "Write a recording as a picture, a page, or in another tool's format",
          .options = joined(
              {input_options(options->input),
               {{"--format", "FORMAT", formats().listed() + "; by default, what OUT's extension says", &options->format,
                 formats().words()},
                {"-o,--output", "OUT", "Write to OUT, not to standard output", &options->output},
                {"--sample-arcs", "", "For gmon: write sampled time where call counts belong", &options->sample_arcs},
                {"--no-source", "", "For html: leave the source out", &options->no_source}},
               options->source.options(),
               options->filters.options()}),
          .examples =
              "  prof export --module foo -o flame.svg\n"
              "  prof export -o profile.html       one file to send to a colleague\n"
              "  prof export -o profile.json.gz    a timeline for profiler.firefox.com\n"
              "  prof export --format gmon --module foo -o gmon.out && gprof -p libfoo.so gmon.out\n"
              "  prof export --format gprof-cc | gprof2dot -f axe | dot -Tsvg -o graph.svg\n"
              "  prof export --format folded --thread audio\n",
          .run = [options] { return with_hints_naming(options->input, [&] { return run(*options); }); }};
}

}  // namespace prof::cli
