#pragma once

#include <memory>

#include "core/record/descendants.h"
#include "core/record/process_directory.h"
#include "core/record/wanted.h"

namespace prof::platform {

// It leaves out the processes that the search may not open.
std::unique_ptr<ProcessDirectory> open_process_directory(const Wanted& wanted = {});

// See ListDescendants.
std::vector<Descendant> list_descendants(Pid pid);

}  // namespace prof::platform
