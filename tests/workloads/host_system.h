#pragma once

#include <string>
#include <vector>

// What the host needs of its system.
namespace host {

using Round = void (*)(unsigned);

void* load(const std::string& path);
void unload(void* library);
Round find(void* library, const std::string& name);

double thread_seconds();
double process_seconds();
unsigned process_id();
void name_thread(const std::string& name);

// A function in memory that belongs to no file, which keeps a frame pointer and calls the given one.
Round make_code_that_calls(Round round);

// Runs this program again with other arguments, and waits for it.
// An empty path means this program.
void run_host(const std::string& path, const std::vector<std::string>& arguments);
// As UTF-8.
std::vector<std::string> arguments(int argc, char** argv);

}  // namespace host
