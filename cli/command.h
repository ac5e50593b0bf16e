#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace prof::cli {

// The target of an option that takes a duration, with or without a unit.
struct Seconds {
  std::optional<double>* value;

  bool operator==(const Seconds&) const = default;
};

// An option or, when its name has no dash, a positional argument.
struct Option {
  std::string names;       // such as "-o,--output", or "FILE"
  std::string value_name;  // for --help; empty for a flag or a positional argument
  std::string help;
  // A bool is a flag. A vector is a repeatable option, or takes all the remaining positional arguments.
  // What the target holds beforehand is the default. Two that share a target cannot both be given.
  std::variant<bool*, std::string*, std::optional<std::int64_t>*, std::optional<double>*, std::vector<std::string>*,
               Seconds>
      target;
  std::vector<std::string> choices;  // the words that a shell may offer for its value: see Choices

  bool is_positional() const { return !names.starts_with('-'); }
  bool is_list() const { return std::holds_alternative<std::vector<std::string>*>(target); }
};

// A subcommand as plain data, so that one file alone needs the parser. `run` owns what the options point to,
// checks their values, and returns the exit status.
struct Command {
  std::string name;
  std::string summary;  // empty for a command that only prof itself runs, which --help leaves out
  std::vector<Option> options;
  std::string examples;  // lines indented by two spaces
  std::function<int()> run;

  bool is_internal() const { return summary.empty(); }
};

inline constexpr const char* overview = "prof shows where the time goes in one library of a program, or in all of it.";
inline constexpr const char* overview_examples =
    "  prof record -p 4242 -d 10     sample a running program for ten seconds\n"
    "  prof record -- ./host file    run a program and sample it\n"
    "  prof report --module foo      see where the time of foo.dll or libfoo.so went\n"
    "  prof top --module foo         watch that live\n";

// Parses the arguments and runs the command that they choose. Throws Error for bad usage.
int run_command_line(const std::vector<Command>& commands, const std::vector<std::string>& typed);

}  // namespace prof::cli
