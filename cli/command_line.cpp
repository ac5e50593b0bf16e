#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/version.h"
#include "core/base/error.h"

namespace prof::cli {
namespace {

CLI::Option* bind(CLI::App& app, const Option& option, bool* flag) {
  return app.add_flag_callback(option.names, [flag] { *flag = true; }, option.help);
}

CLI::Option* bind(CLI::App& app, const Option& option, std::string* text) {
  return app.add_option(option.names, *text, option.help);
}

template <class Number>
CLI::Option* bind(CLI::App& app, const Option& option, std::optional<Number>* number) {
  const auto parse = [number, names = option.names](const std::string& text) {
    std::istringstream in(text);
    Number value{};
    if (!(in >> value) || !in.eof() || !std::isfinite(static_cast<double>(value))) {
      throw CLI::ValidationError(names + " needs a " + (std::is_integral_v<Number> ? "whole " : "") + "number, not '" +
                                 text + "'");
    }
    *number = value;
  };
  return app.add_option_function<std::string>(option.names, parse, option.help);
}

CLI::Option* bind(CLI::App& app, const Option& option, std::vector<std::string>* list) {
  CLI::Option* bound = app.add_option(option.names, *list, option.help);
  // One value for each use, so that `--module foo FILE` leaves FILE alone.
  return option.is_positional() ? bound : bound->allow_extra_args(option.takes_several);
}

void add_command(CLI::App& app, const Command& command) {
  CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
  subcommand.group(command.is_internal() ? "" : "Commands");
  subcommand.footer("Examples:\n" + command.examples);
  for (const Option& option : command.options) {
    std::visit([&](auto* target) { bind(subcommand, option, target)->type_name(option.value_name); }, option.target);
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

Error unknown_command(const std::vector<Command>& commands, const std::string& name) {
  std::string names;
  for (const Command& command : commands) {
    if (!command.is_internal()) names += (names.empty() ? "" : ", ") + command.name;
  }
  return Error(name.empty() ? "no command given" : "there is no command '" + name + "'",
               "the commands are " + names + "; see `prof --help`", ErrorKind::Usage);
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, const std::vector<std::string>& arguments) {
  CLI::App app(overview, "prof");
  app.allow_windows_style_options(false);
  app.set_version_flag("--version", std::string("prof ") + version, "Print the version and exit");
  app.footer(std::string("Examples:\n") + overview_examples + "\n`prof COMMAND --help` describes a command.");
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");

  const std::string name = arguments.empty() ? "" : arguments.front();
  const auto chosen = std::ranges::find(commands, name, &Command::name);
  if (chosen == commands.end() && !name.starts_with('-')) throw unknown_command(commands, name);
  // Setting up the options of all commands would be half of a helper's start.
  for (const Command& command : commands) {
    if (chosen == commands.end() || command.name == name) add_command(app, command);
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
    return 0;
  } catch (const CLI::ParseError& failure) {
    const std::string help = chosen == commands.end() ? "prof --help" : "prof " + name + " --help";
    throw Error(failure.what(), "see `" + help + "`", ErrorKind::Usage);
  }
  if (chosen == commands.end()) throw unknown_command(commands, "");
  if (own_end != arguments.end()) rest->insert(rest->end(), own_end + 1, arguments.end());
  return chosen->run();
}

}  // namespace prof::cli
