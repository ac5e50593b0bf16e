#pragma once

#include <vector>

#include "core/profile/ids.h"

namespace prof {

struct TaskIds {
  std::vector<ProcessId> processes;
  std::vector<ThreadId> threads;
};

}  // namespace prof
