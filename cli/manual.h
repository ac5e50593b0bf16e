#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

// What --help says, in other forms.
namespace prof::cli {

std::string man_page(const std::vector<Command>& commands);
std::string markdown_reference(const std::vector<Command>& commands);

}  // namespace prof::cli
