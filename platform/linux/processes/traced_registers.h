#pragma once

#include <sys/user.h>

#include <cstdint>

// What a 64-bit tracer must know of a thread that runs 32-bit code. ptrace gives its registers in the 64-bit layout.
namespace prof::platform {

inline bool is_32_bit(const user_regs_struct& state) {
  constexpr std::uint64_t segment_of_32_bit_code = 0x23;  // the kernel's __USER32_CS
  return state.cs == segment_of_32_bit_code;
}

// From the kernel's syscall_32.tbl, whose header cannot be included beside the 64-bit one.
namespace calls_32 {
inline constexpr long restart_syscall = 0;
inline constexpr long execve = 11;
inline constexpr long execveat = 358;
inline constexpr long shmat = 397;  // since Linux 5.1
}  // namespace calls_32

}  // namespace prof::platform
