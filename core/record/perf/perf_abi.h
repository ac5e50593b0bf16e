#pragma once

#include <cstdint>

// The part of the kernel's perf ABI that parsing needs, named after <linux/perf_event.h>. core/ cannot include that
// header, so the code that opens the events checks these values against it at compile time.
namespace prof::perf_abi {

struct Header {
  std::uint32_t type;
  std::uint16_t misc;
  std::uint16_t size;
};

inline constexpr std::uint32_t record_lost = 2;
inline constexpr std::uint32_t record_comm = 3;
inline constexpr std::uint32_t record_exit = 4;
inline constexpr std::uint32_t record_throttle = 5;
inline constexpr std::uint32_t record_unthrottle = 6;
inline constexpr std::uint32_t record_fork = 7;
inline constexpr std::uint32_t record_sample = 9;
inline constexpr std::uint32_t record_mmap2 = 10;
inline constexpr std::uint32_t record_switch = 14;
inline constexpr std::uint32_t record_switch_cpu_wide = 15;

inline constexpr std::uint16_t misc_comm_exec = 1 << 13;
inline constexpr std::uint16_t misc_switch_out = 1 << 13;
inline constexpr std::uint16_t misc_switch_out_preempt = 1 << 14;
inline constexpr std::uint32_t protection_execute = 4;  // PROT_EXEC
// PERF_CONTEXT_MAX. From here up, an entry of a call chain is no address, but says whose addresses follow.
inline constexpr std::uint64_t first_context_marker = ~std::uint64_t{4094};

inline constexpr std::uint64_t registers_none = 0;
inline constexpr std::uint64_t registers_32_bit = 1;

// What prof's events ask for, as perf_event_attr's sample_type and sample_regs_user.
inline constexpr std::uint64_t common_fields = 0xc6;      // TID, TIME, ID and CPU
inline constexpr std::uint64_t sample_fields = 0x31e6;    // those, PERIOD, CALLCHAIN, REGS_USER and STACK_USER
inline constexpr std::uint64_t register_mask = 0xff01ff;  // the general registers and rip

}  // namespace prof::perf_abi
