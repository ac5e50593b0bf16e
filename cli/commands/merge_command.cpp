#include <fmt/core.h>

#include <memory>

#include "cli/child_symbolizer.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_recording.h"
#include "cli/query_options.h"
#include "core/query/earlier_code.h"
#include "core/query/merge.h"
#include "core/record/naming.h"
#include "core/store/reader.h"
#include "core/store/writer.h"
#include "platform/output_file.h"

namespace prof::cli {
namespace {

struct MergeOptions {
  std::vector<std::string> inputs;
  std::string output;
  std::vector<std::string> symbol_paths;
  bool is_offline = false;
};

int run(const MergeOptions& options) {
  if (options.inputs.empty() || options.output.empty()) {
    throw Error("merge needs recordings and -o", "for example: prof merge a.data b.data -o both.data",
                ErrorKind::Usage);
  }
  platform::OutputFile file(options.output, platform::Access::OwnerOnly, platform::OutputFile::Earlier::KeepAsOld);
  file.keep_streams_out();
  store::Writer writer(file);
  Merger merger;
  ChildSymbolizer symbolizer(options.is_offline);
  std::uint64_t samples = 0;
  for (const std::string& path : options.inputs) {
    store::Recording part = store::read(path);
    for (const std::string& warning : part.warnings) {
      print_warning(warning);
      part.profile.totals.notes.push_back(warning);
    }
    name_frames(part.profile, symbolizer,
                {.symbol_paths = options.symbol_paths, .seeks_better = !options.symbol_paths.empty()});
    separate_earlier_code(part.profile);
    merger.add(part.profile, path);
    writer.append(merger.result());
    samples += std::exchange(merger.result().samples, {}).size();
    merger.result().ready_times.clear();
  }
  const std::size_t earlier_notes = merger.result().totals.notes.size();
  merger.finish();
  for (const std::string& note : std::span(merger.result().totals.notes).subspan(earlier_notes)) print_warning(note);
  writer.append(merger.result());
  writer.finish();
  file.publish();
  print_status(fmt::format("wrote {} ({} from {}). Next: prof report{}", options.output, counted(samples, "sample"),
                           counted(options.inputs.size(), "recording"), file_argument(options.output)));
  return 0;
}

}  // namespace

Command merge_command() {
  const auto options = std::make_shared<MergeOptions>();
  return {.name = "merge",
          .summary = "Join recordings of many runs or machines into one",
          .options = {{"FILES", "", "The recordings", &options->inputs},
                      {"-o,--output", "OUT", "The file to write. An earlier one becomes OUT.old", &options->output},
                      symbol_path_option(options->symbol_paths),
                      offline_option(options->is_offline)},
          .examples = "  prof merge monday.data tuesday.data -o week.data\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
