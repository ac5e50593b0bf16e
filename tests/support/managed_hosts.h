#pragma once

#include <string>

#include "tests/support/workbench.h"

// Python and .NET hosts of tests/workloads/plugin.cpp. All but Debian's Python come from conda-forge, by `./dev peers`.
namespace prof::test {

inline constexpr const char* debian_python = "/usr/bin/python3";

// The interpreter of that version for the bench's system, as prof is given it.
std::string conda_python(const Workbench& bench, const std::string& version);
// tests/workloads/managed/host.py, whose words are described there.
Arguments python_host(const Workbench& bench, const std::string& python, const Arguments& words);
// Records its 3 : 1 split, and checks that with its lines and the order of its frames.
void check_python_split(const Workbench& bench, const std::string& python);

// Compiles tests/workloads/managed/App.cs into the bench, with a copy of the plugin. `debug` is csc's -debug.
void build_dotnet_host(const Workbench& bench, const std::string& debug = "portable");
// The program of "dotnet-8" or "dotnet-sdk".
std::string linux_dotnet(const std::string& package);
// The folder of a Windows runtime, with dotnet.exe.
std::string windows_dotnet(const std::string& version);
// What must come before a Wine command for .NET to start under it.
Arguments dotnet_environment();

// Runs a command whose streams must be pipes, as those of Windows' Python must be under Wine.
Arguments piped(const Arguments& command);
// The number of the one line of a file in tests/workloads/managed that holds the text.
int managed_line(const std::string& file, const std::string& text);

}  // namespace prof::test
