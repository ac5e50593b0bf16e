#pragma once

#include <memory>

#include "cli/record_options.h"
#include "core/calls/call_counter.h"

namespace prof::cli {

// Null unless the options ask for calls. Throws Error, before any target is started, if probes cannot be had.
// The options must outlive the result.
std::unique_ptr<CallCounter> make_call_counter(const RecordOptions& options, EventQueue& events);

}  // namespace prof::cli
