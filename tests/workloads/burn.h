#pragma once

// Work whose cost is known by construction. It needs no C runtime, so every toolchain can build it.

#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport) __attribute__((noinline))
#else
#define EXPORTED extern "C" __attribute__((visibility("default"), noinline))
#endif

#ifdef __clang__
#define SEPARATE __attribute__((noinline, disable_tail_calls))
#else
#define SEPARATE __attribute__((noipa))
#endif

// A chain of multiplications, each waiting for the last, so that a round takes the same time wherever its code lies.
// It is a macro so that its time belongs to the function, and the line, that uses it.
#define BURN(rounds)                                                                         \
  do {                                                                                       \
    __UINTPTR_TYPE__ value = 3;                                                              \
    __UINTPTR_TYPE__ left = (rounds);                                                        \
    __asm__ volatile("1: imul %0, %0; imul %0, %0; imul %0, %0; imul %0, %0; dec %1; jnz 1b" \
                     : "+r"(value), "+r"(left)::"cc");                                       \
  } while (false)

// Keeps the call before it from becoming a jump.
#define STAY_ON_STACK() __asm__ volatile("")
