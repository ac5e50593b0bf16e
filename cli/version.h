#pragma once

namespace prof::cli {

inline constexpr const char* version = PROF_VERSION;  // from project() in CMakeLists.txt

}  // namespace prof::cli
