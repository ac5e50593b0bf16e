#pragma once

#include <memory>

#include "core/record/process_directory.h"

namespace prof::platform {

std::unique_ptr<ProcessDirectory> open_process_directory();

}  // namespace prof::platform
