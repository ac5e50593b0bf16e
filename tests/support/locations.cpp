#include "tests/support/locations.h"

namespace prof::test {

std::string source_path(const std::string& relative) { return PROF_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return PROF_BUILD_DIR "/" + relative; }

}  // namespace prof::test
