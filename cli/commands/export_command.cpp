#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "cli/write_export.h"
#include "core/base/text/nearest.h"
#include "platform/terminal.h"

namespace prof::cli {
namespace {

struct ExportOptions {
  std::string input = default_recording;
  std::string format;
  std::string output;
  bool sample_arcs = false;
  bool no_source = false;
  std::vector<std::string> source_paths;
  FilterOptions filters;
};

struct Writer {
  std::string name;
  std::function<Export(const Selection&)> write;
  const char* binary_file = nullptr;  // the usual name, for a format that is not text
};

Writer choose_writer(const ExportOptions& options) {
  const std::vector<Writer> writers{
      {"gprof",
       [](const Selection& selection) { return Export{gprof_view(selection, {.style = {.full_names = true}})}; }},
      {"gprof-cc", to_gprof_cc},
      {"gmon", [&](const Selection& selection) { return to_gmon(selection, options.sample_arcs); }, "gmon.out"},
      {"folded", to_folded},
      {"pprof", to_pprof, "profile.pb.gz"},
      {"speedscope", to_speedscope},
      {"callgrind", to_callgrind},
      {"svg", to_svg},
      {"html", [&](const Selection& selection) {
         return options.no_source ? to_html(selection, {}) : page_with_source(selection, options.source_paths);
       }}};
  std::vector<std::string> names(writers.size());
  std::ranges::transform(writers, names.begin(), &Writer::name);
  return writers[choose("--format", options.format, names)];
}

int run(const ExportOptions& options) {
  const Writer writer = choose_writer(options);
  const bool to_standard_output = options.output.empty() || options.output == "-";
  if (options.sample_arcs && writer.name != "gmon")
    throw Error("--sample-arcs is for --format gmon", "leave it out", ErrorKind::Usage);
  if (writer.binary_file && to_standard_output && platform::is_terminal(platform::Stream::Out)) {
    throw Error(fmt::format("{} is a binary format, which is not written to a terminal", writer.name),
                fmt::format("add -o {}", writer.binary_file), ErrorKind::Usage);
  }
  refuse_to_overwrite(options.output, options.input);

  const Profile profile = open_recording(options.input, options.filters.symbol_paths);
  const Selection selection(
      profile, writer.name == "html" ? options.filters.filter() : options.filters.filter_of_one_time(profile));
  const Export result = writer.write(selection);
  write_export(result, to_standard_output ? "" : options.output);
  return 0;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  return {.name = "export",
          .summary = "Write a recording as a picture, a page, or in another tool's format",
          .options = joined(
              {{{"FILE", "", "The recording (default prof.data)", &options->input},
                {"--format", "FORMAT", "gprof, gprof-cc, gmon, folded, pprof, speedscope, callgrind, svg or html",
                 &options->format, "gprof gprof-cc gmon folded pprof speedscope callgrind svg html"},
                {"-o,--output", "OUT", "Write to OUT, not to standard output", &options->output},
                {"--sample-arcs", "", "For gmon: write sample counts where call counts belong", &options->sample_arcs},
                {"--no-source", "", "For html: leave the source out", &options->no_source},
                {"--source-path", "DIR", "For html: also look for the source in this tree", &options->source_paths}},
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
