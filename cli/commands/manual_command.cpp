#include <array>
#include <memory>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/console.h"
#include "cli/manual.h"
#include "core/base/text/nearest.h"

namespace prof::cli {

// The build runs it, to make the files that are installed beside prof.
Command manual_command(const std::vector<Command>& commands) {
  const auto form = std::make_shared<std::string>();
  return {.name = "internal-manual", .options = {{"FORM", "", "", form.get()}}, .run = [form, commands] {
            constexpr std::array writers{man_page, markdown_reference, bash_completion, zsh_completion};
            print(writers[choose("form", *form, {"man", "markdown", "bash", "zsh"})](commands));
            return 0;
          }};
}

}  // namespace prof::cli
