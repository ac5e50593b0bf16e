#include "cli/child_symbolizer.h"

#include "core/base/text/printable.h"
#include "platform/helper_process.h"

namespace prof::cli {

ChildSymbolizer::ChildSymbolizer(std::function<bool()> interrupted)
    : pool_({.start_helper = [] { return platform::start_helper_process({resolve_command_name}); },
             .interrupted = std::move(interrupted)},
            progress_, real_time()) {}

void ChildSymbolizer::ProgressLine::on_progress(std::string_view line) { line_.show("prof: " + printable(line)); }

}  // namespace prof::cli
