#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace prof {

// What a function on a Linux kernel stack tells of why the thread is in the kernel.
struct KernelEntry {
  // Of a stack's frames, the outermost one with the strongest clue decides. So a page fault inside a system call is
  // that call's, and an interrupt is never the time of what it interrupted.
  enum class Clue : std::uint8_t {
    None,
    AnySystemCall,
    Exception,
    SystemCallBody,  // all that a stack has of the call, if its handler ends in a jump
    SystemCallHandler,
    Interrupt,
  };

  Clue clue = Clue::None;
  std::string label = "[kernel]";  // or such as "[kernel: page fault]"
};

KernelEntry kernel_entry_of(std::string_view function);

}  // namespace prof
