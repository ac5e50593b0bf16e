#pragma once

#include <string>
#include <vector>

// For a test that this machine or user cannot run. Catch2 2 has no skipped state, so a test program that skipped a case
// and failed none exits with a status that CTest shows as "Skipped". With PROF_FAIL_ON_SKIP set, as in CI, a skip is a
// failure.
namespace prof::test {

// Automake's convention. tests/CMakeLists.txt gives CTest the same number.
inline constexpr int skipped_status = 77;

// Prints the reason and ends the running case. Inside the expression of a CHECK or REQUIRE, Catch2 fails the case.
[[noreturn]] void skip(const std::string& reason);
bool has_skipped();

// Each of these skips unless what it names is there.
void need_file(const std::string& path, const std::string& where_from);
// Program asks this of what it starts. A test names the tools that a shell, `env` or prof starts for it.
void need_tools(const std::vector<std::string>& names);
void need_root(const std::string& purpose);
// The right to trace a process of the same user that is not the tracer's descendant.
void need_ptrace_attach();

}  // namespace prof::test
