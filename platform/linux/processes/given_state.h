#pragma once

// What prof was started with and then changes for its own work, or that a fork does not copy. A launched command gets
// all of it back.
namespace prof::platform {

// Call it once, before anything else. Afterwards descriptors 0 to 2 are never free for a file to take, children can be
// waited for, and a failed write is an error and not a signal.
void take_over_process();

// Lets prof itself open as many files as the system allows it.
void raise_open_file_limit();

// Call it just before forking a command. Alarms that were set before prof began will be the command's. From now on prof
// ignores the signals that people send a process group for its program to act on, such as SIGQUIT for a JVM's threads.
void make_way_for_command();

// For that child, between fork and exec. It only makes system calls.
void restore_given_state();

}  // namespace prof::platform
