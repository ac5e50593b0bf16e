#pragma once

#include <string>

namespace prof::test {

// Absolute paths, from paths relative to the checkout and to this build's folder.
std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);

inline std::string workload(const std::string& name) { return build_path("workloads/" + name); }

}  // namespace prof::test
