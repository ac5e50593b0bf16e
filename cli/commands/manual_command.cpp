#include <memory>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/console.h"
#include "cli/manual.h"
#include "core/base/text/choices.h"

namespace prof::cli {
namespace {

Choices<std::string (*)(const std::vector<Command>&)> forms() {
  return {"form",
          {{"man", man_page}, {"markdown", markdown_reference}, {"bash", bash_completion}, {"zsh", zsh_completion}}};
}

}  // namespace

// The build runs it, to make the files that are installed beside prof.
Command manual_command(std::vector<Command> commands) {
  std::erase_if(commands, [](const Command& command) { return command.is_internal(); });
  const auto form = std::make_shared<std::string>();
  return {.name = "internal-manual",
          .options = {{"FORM", "", "", form.get()}},
          .run = [form, commands = std::move(commands)] {
            print(forms().parse(*form)(commands));
            return 0;
          }};
}

}  // namespace prof::cli
