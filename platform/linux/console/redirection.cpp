#include "platform/redirection.h"

namespace prof::platform {

bool shells_may_reencode_output() { return false; }

}  // namespace prof::platform
