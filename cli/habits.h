#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "core/base/error.h"

// What people type because perf and other tools taught them to. It is accepted where it can work; elsewhere the error
// gives the command that does. None of this changes the meaning of a command line that is valid without it.
namespace prof::cli {

// `prof help record`, `prof record /?` and the like, as the parser knows them. Other arguments are unchanged.
std::vector<std::string> with_usual_help(std::vector<std::string> arguments);

struct PlainArguments {
  std::vector<std::string> arguments;  // the first is the command's name
  std::vector<std::string> notes;      // for the user: what was dropped, or may have been misread
};
// The arguments in the form that the command's options describe. Throws Error for a habit that cannot work.
PlainArguments in_plain_form(const Command& command, std::vector<std::string> arguments);

Error unknown_command(const std::vector<Command>& commands, const std::string& name);

// For a command that cannot be run: the next step if it looks like a process ID or a library. Otherwise it is empty.
std::string hint_for_target(const std::string& subcommand, const std::string& program);

}  // namespace prof::cli
