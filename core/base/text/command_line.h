#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace prof {

// One string that a Windows program's C runtime splits back into these arguments.
std::string windows_command_line(const std::vector<std::string>& arguments);

// What follows "cmd.exe" to run a batch file, which is the first of these, so that no argument is read as a command or
// a variable. Throws Error for a line break, which cannot be passed.
std::string batch_command_line(const std::vector<std::string>& arguments);

// The files that cmd.exe tries for a program's name, in order. `folders` and `extensions` are lists with semicolons, as
// PATH and PATHEXT are.
std::vector<std::string> windows_program_candidates(const std::string& name, std::string_view folders,
                                                    std::string_view extensions);

}  // namespace prof
