#pragma once

#include <string>

#include "tests/support/workbench.h"

// Libraries that a test builds in its own folder, as libp.so or p.dll.
namespace prof::test {

// Runs a bash script there, with $0 as the root of the source. Its functions gnu, mingw and msvc each build
// tests/workloads/plugin.cpp with more options, or whatever else $source says. split and link move out the debug
// information, into p.debug.
void build(const Workbench& bench, const std::string& script);

std::string binary_in(const Workbench& bench);
// What that system's host is told to load.
std::string load_path(const Workbench& bench);

// Of `prof symbols` on that binary, with none of the user's servers or caches.
Json verdict(const Workbench& bench, const Arguments& options = {}, const Arguments& variables = {});

}  // namespace prof::test
