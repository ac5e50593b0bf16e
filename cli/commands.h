#pragma once

#include "cli/command.h"

// Each is defined in the file of its name.
namespace prof::cli {

Command annotate_command();
Command control_command();
Command diff_command();
Command doctor_command();
Command dotnet_command();
Command export_command();
Command known_command();  // with doctor's
Command manual_command(std::vector<Command> commands);
Command merge_command();
Command ps_command();
Command record_command();
Command report_command();
Command resolve_command();
Command symbols_command();
Command top_command();

}  // namespace prof::cli
