#include "platform/planted_links.h"

namespace prof::platform {

void refuse_planted_links(const std::string& /*folder*/) {}

}  // namespace prof::platform
