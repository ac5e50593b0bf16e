#include "cli/console.h"

#include <algorithm>
#include <string>

#include "core/base/text/printable.h"
#include "platform/terminal.h"

namespace prof::cli {
namespace {

void print_line(std::string_view prefix, std::string_view text) {
  platform::write_stream(platform::Stream::Err, std::string(prefix) + printable(text) + '\n');
}

}  // namespace

void print(std::string_view result) { platform::write_stream(platform::Stream::Out, result); }

void print_status(std::string_view text) { print_line("prof: ", text); }
void print_note(std::string_view text) { print_line("note: ", text); }
void print_warning(std::string_view text) { print_line("warning: ", text); }

void print_error(const Error& error) {
  print_line("error: ", error.what());
  for (std::string_view hint = error.hint(); !hint.empty();) {
    const std::string_view line = hint.substr(0, hint.find('\n'));
    print_line("  ", line);
    hint.remove_prefix(std::min(line.size() + 1, hint.size()));
  }
}

}  // namespace prof::cli
