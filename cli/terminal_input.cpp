#include "cli/terminal_input.h"

#include "cli/console.h"

namespace prof::cli {

TerminalInput::TerminalInput(const std::string& recording_path, bool may_use_keyboard) {
  try {
    listener_.emplace(recording_path);
  } catch (const Error& error) {
    print_warning(error.what());
  }
  if (may_use_keyboard) keyboard_.emplace();
}

}  // namespace prof::cli
