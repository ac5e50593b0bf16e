#pragma once

#include <memory>
#include <string>

#include "core/base/clock.h"
#include "core/profile/ids.h"

// What the built-in programs of `prof doctor --verify` need of the system, and what it says of that system.
namespace prof::platform {

std::string own_program();
// Whether starting that gives a process more privileges, as file capabilities do.
bool is_own_program_privileged();
Pid own_pid();
// Such as "Linux 6.1.0" or "Windows 10.0.22631".
std::string system_version();
// In words, for a sampler that uses whatever this system offers. Empty where the sampler's name says it all.
std::string sampling_mechanisms();

// Lets the other children of this process's parent attach to it, where that needs leave.
void allow_siblings_to_attach();

// Of all this process's threads.
Nanoseconds own_cpu_time();
// A clock that runs only while the calling thread is blocked, as nearly as the system can tell.
Nanoseconds own_blocked_time();

// For less than a sampling period on Linux, and on Windows until the next tick of the system's timer.
void sleep_briefly();
// One system call that keeps the kernel busy for a while.
void work_in_kernel();

// Reading blocks in a call that could as well be busy.
class BytePipe {
 public:
  BytePipe();
  BytePipe(const BytePipe&) = delete;
  ~BytePipe();

  void write_byte();
  void read_byte();

 private:
  struct Ends;
  std::unique_ptr<Ends> ends_;
};

}  // namespace prof::platform
