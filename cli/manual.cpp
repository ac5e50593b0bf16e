#include "cli/manual.h"

#include <fmt/format.h>

#include "cli/version.h"
#include "core/base/text/replace.h"
#include "core/base/text/split.h"

namespace prof::cli {
namespace {

std::string synopsis(const Command& command) {
  std::string text = "prof " + command.name + (command.options.empty() ? "" : " [OPTIONS]");
  for (const Option& option : command.options) {
    if (option.is_positional()) text += ' ' + option.names + (option.is_list() ? "..." : "");
  }
  return text;
}

std::string heading(const Option& option) {
  return replaced(option.names, ",", ", ") + (option.value_name.empty() ? "" : ' ' + option.value_name);
}

// "\&" keeps a line that starts with a dot or a quote from being a request.
std::string roff(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) lines += "\\&" + replaced(replaced(line, "\\", "\\e"), "-", "\\-") + '\n';
  }
  return replaced(replaced(lines, "'", "\\(aq"), "`", "\\(ga");
}

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
  std::string page = fmt::format(
      ".TH PROF 1 \"\" \"prof {}\"\n.SH NAME\nprof \\- a sampling profiler for one library of a program\n"
      ".SH SYNOPSIS\n.B prof\n.I COMMAND\n[OPTIONS]\n.SH DESCRIPTION\n{}.PP\n.nf\n{}.fi\n.SH COMMANDS\n",
      version, roff(overview), roff(overview_examples));
  for (const Command& command : commands) {
    page += fmt::format(".SS\n{}{}", roff(synopsis(command)), roff(command.summary + '.'));
    for (const Option& option : command.options)
      page += fmt::format(".TP\n.B {}{}", roff(heading(option)), roff(option.help + '.'));
    page += ".PP\n.nf\n" + roff(command.examples) + ".fi\n";
  }
  return page + ".SH EXIT STATUS\n" +
         roff(
             "0 for success, 1 for a failure, 2 for bad usage, and 3 when diff --fail-above trips.\n"
             "record -- COMMAND exits with the command's status, 128 + N for a signal, 125 for prof's own failure, "
             "and 126 or 127 when the command cannot be run or found.") +
         ".SH SEE ALSO\nThe guides in share/doc/prof, under the prefix that prof is installed in.\n";
}

std::string markdown_reference(const std::vector<Command>& commands) {
  std::string page =
      "# Commands\n\nThis page, the man page and `--help` are made from the same definitions in `cli/`.\n";
  for (const Command& command : commands) {
    page += fmt::format("\n## {}\n\n`{}`\n\n{}.\n\n", command.name, synopsis(command), command.summary);
    if (!command.options.empty()) page += "| Argument | Meaning |\n|---|---|\n";
    for (const Option& option : command.options)
      page += fmt::format("| `{}` | {} |\n", replaced(heading(option), "|", "\\|"), replaced(option.help, "|", "\\|"));
    page += fmt::format("{}```\n{}```\n", command.options.empty() ? "" : "\n",
                        replaced('\n' + command.examples, "\n  ", "\n").substr(1));
  }
  return page;
}

}  // namespace prof::cli
