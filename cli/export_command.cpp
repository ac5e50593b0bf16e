#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "core/export/formats.h"
#include "core/text/nearest.h"
#include "platform/output_file.h"
#include "platform/terminal.h"

namespace prof::cli {
namespace {

struct ExportOptions {
  std::string input = default_recording;
  std::string format;
  std::string output;
  bool sample_arcs = false;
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
      {"callgrind", to_callgrind}};
  std::vector<std::string> names(writers.size());
  std::ranges::transform(writers, names.begin(), &Writer::name);
  return writers[choose("--format", options.format, names)];
}

int run(const ExportOptions& options) {
  const Writer writer = choose_writer(options);
  const bool to_standard_output = options.output.empty() || options.output == "-";
  if (options.sample_arcs && writer.name != "gmon")
    throw Error("--sample-arcs is for --format gmon", "leave it out", ExitStatus::Usage);
  if (writer.binary_file && to_standard_output && platform::is_terminal(platform::Stream::Out)) {
    throw Error(fmt::format("{} is a binary format, which is not written to a terminal", writer.name),
                fmt::format("add -o {}", writer.binary_file), ExitStatus::Usage);
  }
  refuse_to_overwrite(options.output, options.input);

  const Profile profile = open_recording(options.input, options.filters.symbol_paths);
  const Selection selection(profile, options.filters.filter_of_one_time(profile));
  const Export result = writer.write(selection);
  if (to_standard_output) {
    print(result.bytes);
  } else {
    platform::OutputFile file(options.output, platform::Access::Usual, platform::OutputFile::Earlier::Replace);
    file.write(result.bytes);
    file.publish();
    print_status(fmt::format("wrote {} ({} KB)", options.output, (result.bytes.size() + 999) / 1000));
  }
  for (const std::string& note : result.notes) print_note(note);
  return 0;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  return {
      .name = "export",
      .summary = "Write a recording in another tool's format",
      .options = joined(
          {{{"FILE", "", "The recording (default prof.data)", &options->input},
            {"--format", "FORMAT", "gprof, gprof-cc, gmon, folded, pprof, speedscope or callgrind", &options->format},
            {"-o,--output", "OUT", "Write to OUT, not to standard output", &options->output},
            {"--sample-arcs", "", "For gmon: write sample counts where call counts belong", &options->sample_arcs}},
           options->filters.options()}),
      .examples =
          "  prof export --format gmon --module foo -o gmon.out && gprof -p libfoo.so gmon.out\n"
          "  prof export --format gprof-cc | gprof2dot -f axe | dot -Tsvg -o graph.svg\n"
          "  prof export --format folded --thread audio\n",
      .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
