#pragma once

// What prof was started with and then changes for its own work. A launched command gets all of it back.
namespace prof::platform {

// Call it once, before anything else. Afterwards descriptors 0 to 2 are never free for a file to take, children can be
// waited for, and a failed write is an error and not a signal.
void take_over_process();

// Lets prof itself open as many files as the system allows it.
void raise_open_file_limit();

// For a child between fork and exec. It only makes system calls.
void restore_given_state();

}  // namespace prof::platform
