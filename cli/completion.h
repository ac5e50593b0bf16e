#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

// Scripts that complete commands, options and their values.
namespace prof::cli {

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);

}  // namespace prof::cli
