#pragma once

#include "cli/command.h"

// Each is defined in the file of its name.
namespace prof::cli {

Command record_command();
Command resolve_command();

}  // namespace prof::cli
