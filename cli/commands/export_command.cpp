#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "cli/write_export.h"
#include "core/base/error.h"
#include "core/base/text/choices.h"
#include "core/query/health.h"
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

Choices<ExportFormat> formats() {
  return {"--format",
          {{"gprof", {.write = without_options<write_gprof>}},
           {"gprof-cc", {.write = without_options<to_gprof_cc>}},
           {"gmon", {.write = write_gmon, .binary_file = "gmon.out", .takes_sample_arcs = true}},
           {"folded", {.write = without_options<to_folded>}},
           {"pprof", {.write = without_options<to_pprof>, .binary_file = "profile.pb.gz"}},
           {"speedscope", {.write = without_options<to_speedscope>}},
           {"callgrind", {.write = without_options<to_callgrind>}},
           {"svg", {.write = without_options<to_svg>}},
           {"html", {.shows_waiting = true}}}};
}

int run(const ExportOptions& options) {
  const ExportFormat format = formats().parse(options.format);
  const bool to_standard_output = options.output.empty() || options.output == "-";
  if (options.sample_arcs && !format.takes_sample_arcs)
    throw Error("--sample-arcs is for --format gmon", "leave it out", ErrorKind::Usage);
  if (format.binary_file && to_standard_output && platform::is_terminal(platform::Stream::Out)) {
    throw Error(fmt::format("{} is a binary format, which is not written to a terminal", options.format),
                fmt::format("add -o {}", format.binary_file), ErrorKind::Usage);
  }
  refuse_to_overwrite(options.output, options.input);

  const Profile profile = open_recording(options.input, options.filters);
  const Selection selection(
      profile, format.shows_waiting ? options.filters.filter() : options.filters.filter_of_one_time(profile));
  const std::string path = to_standard_output ? "" : options.output;
  if (format.write) {
    write_export(format.write(selection, options), path);
  } else {
    write_page(selection, options.input, options.no_source ? std::nullopt : std::optional(options.source), path);
  }
  for (const std::string& note : slower_than_notes(selection)) print_note(note);
  return 0;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  return {.name = "export",
          .summary = "Write a recording as a picture, a page, or in another tool's format",
          .options = joined(
              {{{"FILE", "", "The recording (default prof.data)", &options->input},
                {"--format", "FORMAT", formats().listed(), &options->format, formats().words()},
                {"-o,--output", "OUT", "Write to OUT, not to standard output", &options->output},
                {"--sample-arcs", "", "For gmon: write sample counts where call counts belong", &options->sample_arcs},
                {"--no-source", "", "For html: leave the source out", &options->no_source}},
               options->source.options(),
               options->filters.options()}),
          .examples =
              "  prof export --format svg --module foo -o flame.svg\n"
              "  prof export --format html -o profile.html      one file to send to a colleague\n"
              "  prof export --format gmon --module foo -o gmon.out && gprof -p libfoo.so gmon.out\n"
              "  prof export --format gprof-cc | gprof2dot -f axe | dot -Tsvg -o graph.svg\n"
              "  prof export --format folded --thread audio\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
