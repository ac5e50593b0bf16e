#pragma once

#include <functional>

#include "cli/record_options.h"
#include "core/record/session.h"

namespace prof::cli {

// Runs a Session with this system's parts, and returns as Session::run does.
int run_session(const RecordOptions& options, const RecordPlan& plan, InputSource& input, Destination destination,
                SessionObserver& observer);

// Calls `record`. If it fails and the plan has a command, this prints the error and gives one of the statuses that
// cannot be taken for the command's own.
int with_launch_statuses(const std::string& subcommand, const RecordPlan& plan, const std::function<int()>& record);

}  // namespace prof::cli
