// One entry point for each kind of stack that is hard to unwind. Each does its work in `innermost`, unless its name
// says where else.

#include <alloca.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>

#include "tests/workloads/burn.h"

extern "C" SEPARATE void innermost() { BURN(20000); }

EXPORTED void plugin_round(unsigned /*number*/) {
  innermost();
  STAY_ON_STACK();
}

extern "C" SEPARATE void handler(int /*signal*/) {
  innermost();
  STAY_ON_STACK();
}

EXPORTED void through_signal(unsigned /*number*/) {
  std::signal(SIGUSR1, handler);
  std::raise(SIGUSR1);
  STAY_ON_STACK();
}

EXPORTED void in_vdso(unsigned /*number*/) {
  timespec time{};
  for (int count = 0; count < 3000; ++count) clock_gettime(CLOCK_MONOTONIC, &time);
}

EXPORTED void tiny() { STAY_ON_STACK(); }

EXPORTED void in_plt(unsigned /*number*/) {
  for (int count = 0; count < 30000; ++count) tiny();
}

EXPORTED void in_libc(unsigned number) {
  static std::array<char, 1 << 18> bytes;
  for (int count = 0; count < 8; ++count) {
    std::memset(bytes.data(), static_cast<int>(number), bytes.size() - number % 2);
    __asm__ volatile("" ::"r"(bytes.data()) : "memory");
  }
}

// GCC finds this frame's caller through a saved pointer.
EXPORTED void through_realigned(unsigned number) {
  alignas(64) volatile char aligned = 0;
  auto* bytes = static_cast<volatile char*>(alloca(number % 100 + 1));
  bytes[0] = aligned;
  innermost();
  STAY_ON_STACK();
}

// Like ld.so's trampolines, it keeps its frame in rbx, which no cached rule can express.
__asm__(R"(
  .text
  .globl through_rbx
  .type through_rbx, @function
through_rbx:
  .cfi_startproc
  push %rbx
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbx, 0
  mov %rsp, %rbx
  .cfi_def_cfa_register %rbx
  and $-64, %rsp
  call innermost@PLT
  mov %rbx, %rsp
  .cfi_def_cfa_register %rsp
  pop %rbx
  .cfi_adjust_cfa_offset -8
  .cfi_restore %rbx
  ret
  .cfi_endproc
  .size through_rbx, . - through_rbx
)");

EXPORTED void through_large_array(unsigned /*number*/) {
  std::array<char, 64 << 10> bytes{};
  __asm__ volatile("" ::"r"(bytes.data()) : "memory");
  innermost();
  STAY_ON_STACK();
}

// It works at every depth on its way down, so some samples see the whole of the stack that the deeper ones share.
extern "C" SEPARATE void descend(unsigned levels) {
  std::array<char, 184> bytes{};
  __asm__ volatile("" ::"r"(bytes.data()) : "memory");
  if (levels == 0) {
    BURN(2000000);
  } else {
    BURN(3000);
    descend(levels - 1);
  }
  STAY_ON_STACK();
}

EXPORTED void through_2000_frames(unsigned /*number*/) {
  descend(1999);
  STAY_ON_STACK();
}

extern "C" SEPARATE void nap() {
  const timespec time{2, 0};
  nanosleep(&time, nullptr);
  STAY_ON_STACK();
}

EXPORTED void asleep(unsigned /*number*/) {
  nap();
  STAY_ON_STACK();
}
