#include "cli/child_symbolizer.h"

#include "core/base/text/printable.h"
#include "platform/helper_process.h"
#include "platform/resource_limits.h"

namespace prof::cli {

ChildSymbolizer::ChildSymbolizer(bool is_offline, std::function<bool()> interrupted)
    : is_offline_(is_offline),
      limits_(platform::resource_limits()),
      pool_({.start_helper = [] { return platform::start_helper_process({resolve_command_name}); },
             .interrupted = std::move(interrupted),
             .most_prepared = limits_.early_helpers()},
            progress_, real_time()) {}

void ChildSymbolizer::ProgressLine::on_progress(std::string_view line) { line_.show("prof: " + printable(line)); }

}  // namespace prof::cli
