#include "cli/habits.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <span>

#include "core/base/text/duration.h"
#include "core/base/text/file_name.h"
#include "core/base/text/letters.h"
#include "core/base/text/shell_word.h"
#include "core/base/text/split.h"

namespace prof::cli {
namespace {

using Words = std::vector<std::string>;

struct Instead {
  std::string_view typed;
  std::string_view hint;
};

constexpr Instead foreign_commands[] = {
    {"flamegraph", "`prof export -o flame.svg` draws a flame graph, and `prof report --open` shows one in the browser"},
    {"flame", "`prof export -o flame.svg` draws a flame graph, and `prof report --open` shows one in the browser"},
    {"script", "`prof export --format folded` prints the stacks"},
    {"stat", "`prof record -- COMMAND`, and then `prof report --view summary`, gives a run's totals"},
    {"run", "`prof record -- COMMAND` runs a program and samples it"},
    {"attach", "`prof record -p PID` samples a running process"},
    {"load", "`prof report --open` shows a recording in the browser"},
    {"list", "`prof ps` lists the processes that can be profiled, and `prof doctor` what works on this machine"},
    {"version", "`prof --version` prints it"},
};

constexpr Instead foreign_options[] = {
    {"--off-cpu", "`prof record --wall` records where threads wait, and `prof report --time waiting` shows only that"},
    {"--tui", "`prof report --open` shows a recording in the browser, and `prof top` a live table"},
    {"--dsos", "use --module NAME"},
    {"--comms", "use --process NAME"},
    {"--symbols", "use --function NAME"},
    {"--no-children", "Self and Total are always both shown; --sort self orders by the first"},
};

// What perf takes after -g or --call-graph, before any comma.
constexpr std::string_view call_graph_modes[] = {"fp",      "dwarf",  "lbr",  "graph",  "flat",
                                                 "fractal", "folded", "none", "caller", "callee"};

// `record` has always taken these for its own even after the command's name, unless "--" came first.
constexpr std::string_view late_options[] = {"-o",           "--output",   "-F",
                                             "--frequency",  "-d",         "--duration",
                                             "--kill",       "--delay",    "--paused",
                                             "--wall",       "--python",   "--count-calls",
                                             "--time-calls", "--function", "--exclude-function",
                                             "--probes",     "--sampler",  "--symbol-path",
                                             "--offline"};

bool is_among(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const auto parsed = std::from_chars(word.data(), word.data() + word.size(), value);
  return parsed.ec == std::errc() && parsed.ptr == word.data() + word.size();
}

bool is_option(std::string_view word) { return word.size() > 1 && word.starts_with('-'); }

// "--name=value", "-nvalue", or a name alone.
struct OptionWord {
  explicit OptionWord(std::string_view word) : name(word.substr(0, word.starts_with("--") ? word.find('=') : 2)) {
    if (name.size() < word.size()) value = word.substr(name.size() + (word.starts_with("--") ? 1 : 0));
  }

  std::string_view name;
  std::optional<std::string_view> value;
};

const Option* find_option(const Command& command, std::string_view name) {
  const auto found = std::ranges::find_if(
      command.options, [&](const Option& option) { return is_among(split(option.names, ','), name); });
  return found == command.options.end() ? nullptr : &*found;
}

// Rewrites one command's arguments from left to right, up to the program that it is to run.
class Rewriter {
 public:
  Rewriter(const Command& command, Words arguments) : command_(command), words_(std::move(arguments)) {}

  PlainArguments run() && {
    while (at_ < words_.size() && words_[at_] != "--") {
      if (is_option(words_[at_])) {
        take_option();
      } else if (find_option(command_, "COMMAND")) {
        take_program();
        break;
      } else {
        ++at_;
      }
    }
    if (bare_counting_) count_in_named_modules();
    return {std::move(words_), std::move(notes_)};
  }

 private:
  std::string_view next_word() const { return at_ + 1 < words_.size() ? std::string_view(words_[at_ + 1]) : ""; }
  Words::iterator position(std::size_t index) { return words_.begin() + static_cast<std::ptrdiff_t>(index); }
  void drop(std::size_t count) { words_.erase(position(at_), position(at_ + count)); }

  // "-ag" becomes "-a -g".
  void split_joined_flags() {
    const std::string word = words_[at_];
    const std::string first = word.substr(0, 2);
    const Option* option = find_option(command_, first);
    const bool is_flag = option ? option->value_name.empty() : first == "-g";
    if (!is_flag || word.size() == first.size()) return;
    words_[at_] = first;
    words_.insert(position(at_ + 1), '-' + word.substr(first.size()));
  }

  void take_option() {
    split_joined_flags();
    const OptionWord word(words_[at_]);
    const Option* option = find_option(command_, word.name);
    if (!option) return take_foreign_option(word);
    given_.push_back(option);
    const bool takes_next = !option->value_name.empty() && !word.value;
    if (takes_next && word.name == "-n" && !is_number(next_word()) && find_option(command_, "--show-samples")) {
      words_[at_++] = "--show-samples";  // what it means to perf
      return;
    }
    if (takes_next && (word.name == "--count-calls" || word.name == "--time-calls") &&
        (next_word().empty() || is_option(next_word()))) {
      bare_counting_ = word.name;
      return drop(1);
    }
    if (option == find_option(command_, "--module")) modules_.push_back(at_);
    at_ += takes_next ? 2 : 1;
  }

  void take_foreign_option(const OptionWord& word) {
    if (const auto* known = std::ranges::find(foreign_options, word.name, &Instead::typed);
        known != std::end(foreign_options))
      throw Error(fmt::format("prof has no {}", word.name), std::string(known->hint), ErrorKind::Usage);
    // The commands that perf has these for are those that know modules.
    const bool is_ignored = word.name == "-g" || word.name == "--call-graph" || word.name == "--stdio";
    if (!is_ignored || !find_option(command_, "--module")) {
      ++at_;  // the parser will refuse it
      return;
    }
    const bool is_stdio = word.name == "--stdio";
    notes_.push_back(fmt::format("{} has no effect: {}", word.name,
                                 is_stdio
                                     ? "reports are always text"
                                     : "stacks are always recorded, and `prof report --view top-down` shows them"));
    const bool has_mode = !is_stdio && !word.value && is_among(call_graph_modes, split(next_word(), ',').front());
    drop(has_mode ? 2 : 1);
  }

  // Puts "--" before the program's name, so that the parser sees none of the program's words.
  void take_program() {
    const Words typed(position(at_), words_.end());
    words_.erase(position(at_), words_.end());
    const Words program = command_.name == "record" ? without_late_options(typed) : typed;
    at_ = words_.size();
    words_.emplace_back("--");
    words_.insert(words_.end(), program.begin(), program.end());
  }

  // All that follows the program's name is its own, unless each option there is one that `record` has always taken.
  // Those are then added to prof's own words.
  Words without_late_options(const Words& typed) {
    const auto dashes = std::ranges::find(typed, "--");
    Words program;
    Words options;
    std::vector<std::string_view> taken;
    for (auto next = typed.begin(); next != dashes; ++next) {
      // To the parser, a negative number is no option.
      if (!is_option(*next) || is_number(*next)) {
        program.push_back(*next);
        continue;
      }
      OptionWord word(*next);
      const Option* option = is_among(late_options, word.name) ? find_option(command_, word.name) : nullptr;
      options.push_back(*next);
      if (option && !option->value_name.empty() && !word.value && next + 1 != dashes)
        options.emplace_back(*(word.value = *++next));
      if (!option || !fits(*option, word.value)) {
        note_passed_options(typed);
        return typed;
      }
      taken.push_back(word.name);
    }
    if (dashes != typed.end()) {
      taken.emplace_back("--");
      program.insert(program.end(), dashes + 1, typed.end());
    }
    if (!taken.empty())
      notes_.push_back(fmt::format("prof takes {} for itself; to pass it to {}, put -- before that",
                                   fmt::join(taken, " and "), typed.front()));
    words_.insert(words_.end(), options.begin(), options.end());
    return program;
  }

  bool fits(const Option& option, std::optional<std::string_view> value) const {
    if (option.value_name.empty() || !value) return option.value_name.empty() && !value;
    if (!option.is_list() && std::ranges::count(given_, &option) > 0) return false;
    if (is_number(*value)) return true;
    if (std::holds_alternative<Seconds>(option.target)) return parse_duration(*value).has_value();
    return (std::holds_alternative<std::string*>(option.target) || option.is_list()) && !value->starts_with("--");
  }

  // A short name could well be the program's own, but a long one was probably meant for prof.
  void note_passed_options(const Words& typed) {
    const auto passed = std::ranges::find_if(typed, [](const std::string& word) {
      return word.starts_with("--") && is_among(late_options, OptionWord(word).name);
    });
    if (passed == typed.end()) return;
    notes_.push_back(
        fmt::format("{0} goes to {1}; prof's own options come before {1}", OptionWord(*passed).name, typed.front()));
  }

  // `--count-calls --module foo`. The module is also the target, unless there is another.
  void count_in_named_modules() {
    const std::string counting = *bare_counting_;
    if (modules_.empty())
      throw Error(counting + " needs a module", fmt::format("for example: prof record {} foo -- ./host", counting),
                  ErrorKind::Usage);
    const bool has_other_target =
        at_ < words_.size() || std::ranges::any_of(
                                   words_,
                                   [](const std::string& word) {
                                     constexpr std::string_view targets[] = {"-p", "--pid", "--name", "-a", "--all"};
                                     return is_option(word) && is_among(targets, OptionWord(word).name);
                                   });
    Words added;
    for (const std::size_t index : std::views::reverse(modules_)) {
      const std::optional<std::string_view> joined = OptionWord(words_[index]).value;
      if (!joined && index + 1 == words_.size()) continue;  // the parser will refuse it
      const std::size_t length = joined ? 1 : 2;
      added.insert(added.end(), {counting, std::string(joined ? *joined : words_[index + 1])});
      if (has_other_target) words_.erase(position(index), position(index + length));
    }
    words_.insert(position(1), added.begin(), added.end());
  }

  const Command& command_;
  Words words_;
  Words notes_;
  std::size_t at_ = 1;
  std::vector<const Option*> given_;
  std::optional<std::string> bare_counting_;  // the option, if it was given no module
  std::vector<std::size_t> modules_;          // the positions of --module
};

bool is_library_name(std::string_view path) {
  constexpr std::string_view extensions[] = {".dll", ".so", ".pyd", ".node", ".vst3", ".clap", ".ocx", ".xll"};
  const std::string name = lower_case(file_name_of(path));
  return name.find(".so.") != std::string::npos ||
         std::ranges::any_of(extensions, [&](std::string_view extension) { return name.ends_with(extension); });
}

}  // namespace

std::vector<std::string> with_usual_help(std::vector<std::string> arguments) {
  const auto asks_for_help = [&](std::size_t index) {
    return arguments.size() > index && (arguments[index] == "/?" || arguments[index] == "-?");
  };
  if (arguments.empty()) return {"--help"};
  if (arguments[0] == "help" || asks_for_help(0)) {
    const bool names_command = arguments.size() > 1 && arguments[1] != "help" && !is_option(arguments[1]);
    return names_command ? Words{arguments[1], "--help"} : Words{"--help"};
  }
  if (asks_for_help(1)) return {arguments[0], "--help"};
  return arguments;
}

PlainArguments in_plain_form(const Command& command, std::vector<std::string> arguments) {
  return Rewriter(command, std::move(arguments)).run();
}

Error unknown_command(const std::vector<Command>& commands, const std::string& name) {
  Words names;
  for (const Command& command : commands) {
    if (!command.is_internal()) names.push_back(command.name);
  }
  std::string hint;
  if (const auto* known = std::ranges::find(foreign_commands, name, &Instead::typed);
      known != std::end(foreign_commands)) {
    hint = std::string(known->hint) + '\n';
  } else if (name.ends_with(".data")) {
    hint = fmt::format("`prof report {}` reads a recording\n", shell_word(name));
  } else if (const std::string for_target = hint_for_target("record", name); !for_target.empty()) {
    hint = for_target + '\n';
  } else if (name.find_first_of("./\\") != std::string::npos) {
    hint = fmt::format("`prof record -- {}` runs a program and samples it\n", shell_word(name));
  }
  return Error(name.empty() ? "no command given" : "there is no command '" + name + "'",
               fmt::format("{}the commands are {}; see `prof --help`", hint, fmt::join(names, ", ")), ErrorKind::Usage);
}

std::string hint_for_target(const std::string& subcommand, const std::string& program) {
  if (std::ranges::all_of(split(program, ','), is_digits))
    return fmt::format("`prof {} -p {}` samples a process that is running", subcommand, program);
  if (!is_library_name(program)) return {};
  return fmt::format(
      "a library runs only inside a host: `prof {0} --module {1}` samples whichever processes load it, "
      "and `prof {0} -- HOST` starts one",
      subcommand, shell_word(file_name_of(program)));
}

}  // namespace prof::cli
