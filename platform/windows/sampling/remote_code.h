#pragma once

#include <memory>

#include "core/record/generated_code.h"
#include "platform/windows/processes/remote_process.h"

namespace prof::platform {

std::shared_ptr<GeneratedCode> generated_code_of(std::shared_ptr<RemoteProcess> process);

}  // namespace prof::platform
