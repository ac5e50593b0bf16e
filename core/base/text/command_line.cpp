#include "core/base/text/command_line.h"

#include "core/base/error.h"
#include "core/base/text/file_name.h"
#include "core/base/text/replace.h"
#include "core/base/text/split.h"

namespace prof {
namespace {

// Backslashes are special only before a quote, where they are doubled.
std::string quoted(const std::string& argument) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : argument) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

// Inside quotes cmd.exe still expands %NAME%, and has no escape for that. An empty substring of a variable that always
// exists, put after each percent sign, keeps it from pairing with the next.
std::string quoted_for_batch(const std::string& argument) {
  const std::size_t last_backslashes = argument.size() - (argument.find_last_not_of('\\') + 1);
  return '"' + replaced(replaced(argument, "\"", "\"\""), "%", "%%cd:~,%") + std::string(last_backslashes, '\\') + '"';
}

}  // namespace

std::string batch_command_line(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& argument : arguments) {
    if (argument.find_first_of("\r\n") != std::string::npos)
      throw Error("an argument to a batch file cannot hold a line break", "pass that text in a file",
                  ErrorKind::CommandCannotRun);
    const bool is_plain =
        !line.empty() && !argument.empty() && argument.find_first_of(" \t\v\f\"&|<>^()%!,;=") == std::string::npos;
    line += (line.empty() ? "" : " ") + (is_plain ? argument : quoted_for_batch(argument));
  }
  // With /s, it removes just the outer pair of quotes.
  return "/e:on /v:off /s /c \"" + line + '"';
}

std::vector<std::string> windows_program_candidates(const std::string& name, std::string_view folders,
                                                    std::string_view extensions) {
  const bool has_folder = name.find_first_of("/\\:") != std::string::npos;
  std::vector<std::string> paths;
  for (const std::string_view folder : split(has_folder ? "." : folders, ';')) {
    if (folder.empty()) continue;
    const std::string path = has_folder ? name : replaced(folder, "\"", "") + '\\' + name;
    if (file_name_of(name).find('.') != std::string_view::npos) paths.push_back(path);
    for (const std::string_view extension : split(extensions, ';')) {
      if (!extension.empty()) paths.push_back(path + std::string(extension));
    }
  }
  return paths;
}

std::string windows_command_line(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& argument : arguments) {
    if (!line.empty()) line += ' ';
    line += argument.empty() || argument.find_first_of(" \t\n\v\"") != std::string::npos ? quoted(argument) : argument;
  }
  return line;
}

}  // namespace prof
