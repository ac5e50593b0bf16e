// One entry point for each kind of stack that is hard to unwind. Each does its work in `innermost`, unless its name
// says where else.

#include <alloca.h>
#include <sys/mman.h>
#include <sys/syscall.h>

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

EXPORTED void in_page_faults(unsigned /*number*/) {
  constexpr std::size_t size = 1 << 20;
  auto* bytes = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (std::size_t offset = 0; offset < size; offset += 4096) bytes[offset] = 1;
  munmap(bytes, size);
  STAY_ON_STACK();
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

// The first waits in libc, which may save rbp. The second makes the system call itself, so nothing does.
EXPORTED void wait_in_realigned(unsigned number) {
  alignas(64) timespec time{0, 200'000'000};
  __asm__ volatile("" ::"r"(alloca(number % 100 + 1)) : "memory");
  nanosleep(&time, nullptr);
  long call = SYS_nanosleep;
  __asm__ volatile("syscall" : "+a"(call) : "D"(&time), "S"(0) : "rcx", "r11", "memory");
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

// The same frame around two waits: in libc, which saves rbx, and in a system call of its own.
__asm__(R"(
  .text
  .globl wait_in_rbx
  .type wait_in_rbx, @function
wait_in_rbx:
  .cfi_startproc
  push %rbx
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbx, 0
  mov %rsp, %rbx
  .cfi_def_cfa_register %rbx
  and $-16, %rsp
  sub $16, %rsp
  movq $0, (%rsp)
  movq $200000000, 8(%rsp)
  mov %rsp, %rdi
  xor %esi, %esi
  call nanosleep@PLT
  mov %rsp, %rdi
  xor %esi, %esi
  mov $35, %eax  # nanosleep
  syscall
  mov %rbx, %rsp
  .cfi_def_cfa_register %rsp
  pop %rbx
  .cfi_adjust_cfa_offset -8
  .cfi_restore %rbx
  ret
  .cfi_endproc
  .size wait_in_rbx, . - wait_in_rbx
)");

// The table's bytes would be returns if they were code.
__asm__(R"(
  .text
  .globl checks_own_table
  .type checks_own_table, @function
checks_own_table:
  lea 2f(%rip), %rax
  cmpl $0xc3c390c3, (%rax)
  jne 1f
  ret
1:
  ud2
2:
  .long 0xc3c390c3
  .size checks_own_table, . - checks_own_table
)");

EXPORTED void through_large_array(unsigned /*number*/) {
  std::array<char, 64 << 10> bytes{};
  __asm__ volatile("" ::"r"(bytes.data()) : "memory");
  innermost();
  STAY_ON_STACK();
}

EXPORTED void through_untouched_array(unsigned /*number*/) {
  std::array<char, 32 << 10> bytes;
  __asm__ volatile("" ::"r"(bytes.data()) : "memory");
  innermost();
  STAY_ON_STACK();
}

extern "C" SEPARATE void slow_handler(int /*signal*/) {
  for (int count = 0; count < 10; ++count) innermost();
  STAY_ON_STACK();
}

static void handle_on_own_stack() {
  static std::array<char, 64 << 10> bytes;
  const stack_t stack{.ss_sp = bytes.data(), .ss_flags = 0, .ss_size = bytes.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = slow_handler;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
}

EXPORTED void through_signal_stack(unsigned number) {
  if (number == 0) handle_on_own_stack();
  std::raise(SIGUSR1);
  STAY_ON_STACK();
}

// Two callers reach the same large frame at the same stack address. Only the innermost function tells which it was.
extern "C" SEPARATE void for_first() { BURN(20000); }
extern "C" SEPARATE void for_second() { BURN(20001); }

extern "C" SEPARATE void large_frame(void (*work)()) {
  std::array<char, 400 << 10> bytes;
  __asm__ volatile("" ::"r"(bytes.data()) : "memory");
  work();
  STAY_ON_STACK();
}

EXPORTED void first_caller(unsigned /*number*/) {
  large_frame(for_first);
  STAY_ON_STACK();
}

EXPORTED void second_caller(unsigned /*number*/) {
  large_frame(for_second);
  STAY_ON_STACK();
}

EXPORTED void either_caller(unsigned number) {
  (number * 2654435761U >> 31 != 0 ? first_caller : second_caller)(number);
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
