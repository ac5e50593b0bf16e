#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/query_options.h"
#include "core/query/selection.h"
#include "core/record/symbolizer.h"

namespace prof::cli {

inline constexpr const char* default_recording = "prof.data";

// Reads a recording and prints its warnings. Names that a killed recorder did not store are resolved now, from
// binaries whose identity still matches, and so are better ones if there are symbol paths.
// Throws Error if there are no samples.
Profile open_recording(const std::string& path, const FilterOptions& filters);

// Prints one line if a module that the selection shows has real time and lacks names or lines.
void warn_of_missing_symbols(const Selection& selection, const std::string& path);

// Stores the function list of each shown module that lacks it, from its binary; warns where that cannot be done.
void list_every_function(Profile& profile, const Filter& filter, const FilterOptions& options);

// Whether it is a file that starts as a recording does.
bool is_recording(const std::string& path);

// Throws Error if the output is the input, by any name, or is another recording.
void refuse_to_overwrite(const std::string& output, const std::string& input);

// " FILE", to follow a command that the user is told to type; nothing for the default file.
std::string file_argument(const std::string& path);
// Advice is worded for the default recording, as in "`prof symbols` says why". This adds the file to such commands.
std::string naming_recording(std::string advice, const std::string& path);
// Runs a command that reads the recording, and does that to the hint of any Error.
int with_hints_naming(const std::string& path, const std::function<int()>& command);

}  // namespace prof::cli
