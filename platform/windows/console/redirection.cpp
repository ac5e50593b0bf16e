#include "platform/redirection.h"

namespace prof::platform {

bool shells_may_reencode_output() { return true; }

}  // namespace prof::platform
