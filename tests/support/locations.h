#pragma once

#include <string>

namespace prof::test {

// Absolute paths, from paths relative to the checkout and to this build's folder.
std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);
// Of a file in one of the npm packages that `./dev test` installs. The test is skipped without it.
std::string node_path(const std::string& relative);
// Of a file in the prefixes that `./dev` makes with conda-forge's packages.
std::string conda_path(const std::string& relative);

inline std::string workload(const std::string& name) { return build_path("workloads/" + name); }

// The number of the first line of a file in the checkout that holds the text.
unsigned line_with(const std::string& relative, const std::string& text);

}  // namespace prof::test
