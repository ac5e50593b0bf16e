#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/habits.h"
#include "cli/version.h"
#include "core/base/error.h"
#include "core/base/exit_status.h"
#include "core/base/text/duration.h"

namespace prof::cli {
namespace {

CLI::Option* bind(CLI::App& app, const Option& option, bool* flag) {
  return app.add_flag_callback(option.names, [flag] { *flag = true; }, option.help);
}

CLI::Option* bind(CLI::App& app, const Option& option, std::string* text) {
  return app.add_option(option.names, *text, option.help);
}

template <class Number>
std::optional<Number> parse_number(const std::string& text) {
  std::istringstream in(text);
  Number value{};
  return in >> value && in.eof() && std::isfinite(static_cast<double>(value)) ? std::optional(value) : std::nullopt;
}

// The command checks the range of a bare number, and can say more about it.
CLI::Option* bind(CLI::App& app, const Option& option, Seconds seconds) {
  const auto parse = [seconds, names = option.names](const std::string& text) {
    const std::optional<Nanoseconds> duration = parse_duration(text);
    *seconds.value = parse_number<double>(text);
    if (!*seconds.value && duration) *seconds.value = to_seconds(*duration);
    if (!*seconds.value)
      throw CLI::ValidationError(names + " needs a number of seconds, or a duration such as 500ms or 2m, not '" + text +
                                 "'");
  };
  return app.add_option_function<std::string>(option.names, parse, option.help);
}

template <class Number>
CLI::Option* bind(CLI::App& app, const Option& option, std::optional<Number>* number) {
  const auto parse = [number, names = option.names](const std::string& text) {
    *number = parse_number<Number>(text);
    if (!*number) {
      throw CLI::ValidationError(names + " needs a " + (std::is_integral_v<Number> ? "whole " : "") + "number, not '" +
                                 text + "'");
    }
  };
  return app.add_option_function<std::string>(option.names, parse, option.help);
}

CLI::Option* bind(CLI::App& app, const Option& option, std::vector<std::string>* list) {
  CLI::Option* bound = app.add_option(option.names, *list, option.help);
  // One value for each use, so that `--module foo FILE` leaves FILE alone.
  return option.is_positional() ? bound : bound->allow_extra_args(false);
}

void add_command(CLI::App& app, const Command& command) {
  CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
  subcommand.group(command.is_internal() ? "" : "Commands");
  subcommand.footer("Examples:\n" + command.examples);
  std::vector<CLI::Option*> bound;
  for (const Option& option : command.options) {
    bound.push_back(std::visit([&](auto target) { return bind(subcommand, option, target); }, option.target));
    bound.back()->type_name(option.value_name);
    for (std::size_t earlier = 0; earlier + 1 < bound.size(); ++earlier) {
      if (command.options[earlier].target == option.target) bound.back()->excludes(bound[earlier]);
    }
  }
}

// The command's positional list, if it has one.
std::vector<std::string>* rest_of(const Command& command) {
  for (const Option& option : command.options) {
    const auto* list = std::get_if<std::vector<std::string>*>(&option.target);
    if (list && option.is_positional()) return *list;
  }
  return nullptr;
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, const std::vector<std::string>& typed) {
  std::vector<std::string> arguments = with_usual_help(typed);
  CLI::App app(overview, "prof");
  app.allow_windows_style_options(false);
  app.set_version_flag("--version", std::string("prof ") + version, "Print the version and exit");
  app.footer(std::string("Examples:\n") + overview_examples + "\n`prof help COMMAND` describes a command.");
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");

  const std::string name = arguments.front();
  const auto chosen = std::ranges::find(commands, name, &Command::name);
  if (chosen == commands.end() && !name.starts_with('-')) throw unknown_command(commands, name);
  // Setting up the options of all commands would be half of a helper's start.
  for (const Command& command : commands) {
    if (chosen == commands.end() || command.name == name) add_command(app, command);
  }

  std::vector<std::string> notes;
  if (chosen != commands.end() && !chosen->is_internal()) {
    PlainArguments plain = in_plain_form(*chosen, std::move(arguments));
    arguments = std::move(plain.arguments);
    notes = std::move(plain.notes);
  }
  // What follows "--" is another program's command line, and is passed on without being looked at.
  std::vector<std::string>* rest = chosen == commands.end() ? nullptr : rest_of(*chosen);
  const auto own_end = rest ? std::ranges::find(arguments, "--") : arguments.end();
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(own_end), arguments.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    print(text.str());
    return static_cast<int>(typed.empty() ? ExitStatus::Usage : ExitStatus::Success);
  } catch (const CLI::ParseError& failure) {
    const std::string help = chosen == commands.end() ? "prof --help" : "prof " + name + " --help";
    throw Error(failure.what(), "see `" + help + "`", ErrorKind::Usage);
  }
  if (chosen == commands.end()) throw unknown_command(commands, "");
  if (own_end != arguments.end()) rest->insert(rest->end(), own_end + 1, arguments.end());
  for (const std::string& note : notes) print_note(note);
  return chosen->run();
}

}  // namespace prof::cli
