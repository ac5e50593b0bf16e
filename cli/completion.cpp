#include "cli/completion.h"

#include <fmt/ranges.h>

#include "core/base/text/replace.h"
#include "core/base/text/split.h"

namespace prof::cli {
namespace {

enum class Value { Choice, File, Folder, Process, Command, Free };

Value value_of(const Option& option) {
  const std::string& name = option.is_positional() ? option.names : option.value_name;
  if (!option.choices.empty()) return Value::Choice;
  if (name == "COMMAND") return Value::Command;
  if (name.starts_with("DIR")) return Value::Folder;
  if (name.starts_with("PID")) return Value::Process;
  const bool is_file = name == "FILE" || name == "OUT" || (option.is_positional() && name != "FUNCTION");
  return is_file ? Value::File : Value::Free;
}

std::string bash_action(const Option& option) {
  switch (value_of(option)) {
    case Value::Choice:
      return fmt::format("offer=(-W '{}')", fmt::join(option.choices, " "));
    case Value::File:
      return "offer=(-f)";
    case Value::Folder:
      return "offer=(-d)";
    case Value::Process:
      return "offer=(-W \"$(cd /proc && echo [0-9]*)\")";
    case Value::Command:
    case Value::Free:
      break;
  }
  return "return";
}

std::string bash_case(const Command& command) {
  std::string values;
  std::string names = "--help";
  for (const Option& option : command.options) {
    const bool is_first_word = option.is_positional() && &option == command.options.data() && !option.choices.empty();
    if (is_first_word) values += fmt::format("        {}) {} ;;\n", command.name, bash_action(option));
    if (option.is_positional()) continue;
    names += ' ' + replaced(option.names, ",", " ");
    if (!option.value_name.empty())
      values += fmt::format("        {}) {} ;;\n", replaced(option.names, ",", " | "), bash_action(option));
  }
  return fmt::format("    {})\n      options='{}'\n      case $3 in\n{}        *) ;;\n      esac\n      ;;\n",
                     command.name, names, values);
}

std::string zsh_action(const Option& option) {
  switch (value_of(option)) {
    case Value::Choice:
      return fmt::format("({})", fmt::join(option.choices, " "));
    case Value::File:
      return "_files";
    case Value::Folder:
      return "_files -/";
    case Value::Process:
      return "_pids";
    case Value::Command:
      return "_normal";
    case Value::Free:
      break;
  }
  return " ";
}

std::string zsh_text(std::string_view text) {
  return replaced(replaced(replaced(replaced(text, "'", "'\\''"), "[", "\\["), "]", "\\]"), ":", "\\:");
}

std::string zsh_case(const Command& command) {
  std::string arguments;
  for (const Option& option : command.options) {
    const char* repeats = option.is_list() ? "*" : "";
    if (option.is_positional()) {
      arguments += fmt::format(" \\\n      '{}:{}:{}'", value_of(option) == Value::Command ? "*::" : repeats,
                               option.names, zsh_action(option));
      continue;
    }
    const std::string value =
        option.value_name.empty() ? "" : ':' + zsh_text(option.value_name) + ':' + zsh_action(option);
    for (const std::string_view name : split(option.names, ','))
      arguments += fmt::format(" \\\n      '{}{}[{}]{}'", repeats, name, zsh_text(option.help), value);
  }
  return fmt::format("  {})\n    _arguments -S '--help[Describe this command]'{}\n    ;;\n", command.name, arguments);
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
  std::string names = "--help --version";
  std::string cases;
  for (const Command& command : commands) {
    names += ' ' + command.name;
    cases += bash_case(command);
  }
  return fmt::format(R"(# shellcheck shell=bash
_prof() {{
  local offer=() options=
  case ${{COMP_WORDS[1]}} in
{}  esac
  if ((COMP_CWORD == 1)); then
    offer=(-W '{}')
  elif [[ $3 == -- ]]; then
    [[ $2 == */* ]] && offer=(-f) || offer=(-c)
  elif [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *' -- '* ]]; then
    offer=(-f)
  elif [[ $2 == -* ]]; then
    offer=(-W "$options")
  elif ((${{#offer[@]}} == 0)); then
    offer=(-f)
  fi
  [[ ${{offer[0]}} != -[fd] ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$2")
}}
complete -F _prof prof
)",
                     cases, names);
}

std::string zsh_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, zsh_text(command.summary));
    cases += zsh_case(command);
  }
  return fmt::format(R"(#compdef prof

if ((CURRENT == 2)); then
  local -a known=(
{}  )
  _describe command known
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

}  // namespace prof::cli
