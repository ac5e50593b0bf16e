#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/query_options.h"
#include "core/query/name_match.h"
#include "core/record/target_finder.h"
#include "platform/process_directory.h"

namespace prof::cli {
namespace {

struct PsOptions {
  Wanted wanted;
  std::string format = "text";
};

std::vector<std::string> matching_modules(const ProcessEntry& process, const Wanted& wanted) {
  std::vector<std::string> paths;
  std::ranges::copy_if(process.modules, std::back_inserter(paths),
                       [&](const std::string& path) { return names_module(wanted.modules, path); });
  return paths;
}

int run(const PsOptions& options) {
  const Format format = table_formats().parse(options.format);
  const std::unique_ptr<ProcessDirectory> directory = platform::open_process_directory();
  std::vector<ProcessEntry> processes = directory->changed();
  std::ranges::sort(processes, {}, &ProcessEntry::pid);

  using Kind = TextTable::Kind;
  TextTable table({{"PID"},
                   {"User", Kind::Text},
                   {"Name", Kind::Text},
                   {options.wanted.modules.empty() ? "Command" : "Module", Kind::Name}});
  std::vector<Record> rows;
  SeenProcesses seen;
  for (const ProcessEntry& process : processes) {
    seen.add(process, options.wanted);
    if (process.is_denied || !options.wanted.matches(process)) continue;
    const std::vector<std::string> modules = matching_modules(process, options.wanted);
    table.add({std::to_string(number(process.pid)), process.user, process.name,
               modules.empty() ? process.command : modules.front()});
    rows.push_back({{"pid", count_value(number(process.pid))},
                    {"user", process.user},
                    {"name", process.name},
                    {"command", process.command},
                    {"modules", modules}});
  }
  if (rows.empty() && !options.wanted.is_everything())
    throw Error("there are no " + options.wanted.text(), seen.hint(options.wanted, *directory));
  print(format == Format::Text  ? table.render(output_style())
        : format == Format::Csv ? to_csv(rows)
                                : to_json({{"processes", rows}}));
  if (const std::string note = seen.denial_note(*directory); !note.empty()) print_note(note);
  return 0;
}

}  // namespace

Command ps_command() {
  const auto options = std::make_shared<PsOptions>();
  return {.name = "ps",
          .summary = "List the processes that can be profiled",
          .options = {{"-m,--module", "NAME[,NAME...]", "Only those that have this module loaded",
                       &options->wanted.modules},
                      format_option(table_formats(), options->format)},
          .examples = "  prof ps\n  prof ps --module foo.dll\n",
          .run = [options] { return run(*options); }};
}

}  // namespace prof::cli
