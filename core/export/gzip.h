#pragma once

#include <string>
#include <string_view>

namespace prof {

std::string gzip(std::string_view bytes);

}  // namespace prof
