// A plugin whose calls are known by construction. In each round:
//   plugin_round 1, fibonacci 15, steady 1, starts_with_call 1, tail_caller 1, leaf 2, never 0
// and, where there are exceptions, catcher 1 and thrower 1, which throws in every fourth round.

#include "tests/workloads/burn.h"

#define FUNCTION extern "C" SEPARATE

FUNCTION unsigned leaf(unsigned number) { return number * 2654435761U >> 7; }

FUNCTION unsigned never(unsigned number) {
  STAY_ON_STACK();
  return leaf(number) * leaf(number + 1);
}

FUNCTION unsigned fibonacci(unsigned number) {
  const unsigned result = number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
  STAY_ON_STACK();
  return result;
}

FUNCTION unsigned starts_with_call(unsigned number) { return leaf(number) + 1; }

FUNCTION unsigned tail_caller(unsigned number) { return leaf(number * 1000003); }

// About 8 microseconds.
EXPORTED void steady(unsigned /*number*/) { BURN(2000); }

FUNCTION void slow_path() { BURN(2000000); }

// One call in 200 ends in a jump to milliseconds of work.
EXPORTED void rarely_slow(unsigned number) {
  BURN(200);
  if (number % 200 == 199) slow_path();
}

// A threaded interpreter. It has no prolog, so a label is within its first bytes. Only the table of pointers shows
// that.
extern "C" unsigned run_program(const unsigned char* program);
#if defined(__i386__)
#ifdef _WIN32
#define FUNCTION_TYPE ".globl _run_program\n.def _run_program; .scl 2; .type 32; .endef\n_run_program:\n"
#define FUNCTION_END ""
#else
#define FUNCTION_TYPE ".globl run_program\n.hidden run_program\n.type run_program, @function\nrun_program:\n"
#define FUNCTION_END ".size run_program, . - run_program\n"
#endif
// Here it calls the next instruction to find its table, which the loader therefore need not write into the code.
__asm__(".text\n" FUNCTION_TYPE
        "1: xor %eax, %eax\n"
        "2: inc %eax\n"
        "   mov 4(%esp), %edx; movzbl (%edx), %edx; incl 4(%esp)\n"
        "   call 5f\n"
        "5: pop %ecx\n"
        "   jmp *4f - 5b(%ecx, %edx, 4)\n"
        "3: ret\n" FUNCTION_END
        ".data\n.balign 4\n"
        "4: .long 1b, 2b, 3b\n"
        ".text\n");
#else
#ifdef _WIN32
#define PROGRAM "%rcx"
#define FUNCTION_TYPE \
  ".def run_program; .scl 2; .type 32; .endef\n.seh_proc run_program\nrun_program:\n.seh_endprologue\n"
#define FUNCTION_END ".seh_endproc\n"
#else
#define PROGRAM "%rdi"
#define FUNCTION_TYPE ".hidden run_program\n.type run_program, @function\nrun_program:\n"
#define FUNCTION_END ".size run_program, . - run_program\n"
#endif
__asm__(".text\n.globl run_program\n" FUNCTION_TYPE
        "1: xor %eax, %eax\n"
        "2: inc %eax\n"
        "   movzbl (" PROGRAM
        "), %edx\n"
        "   inc " PROGRAM
        "\n"
        "   lea 4f(%rip), %r8\n"
        "   jmp *(%r8, %rdx, 8)\n"
        "3: ret\n" FUNCTION_END
        ".data\n.balign 8\n"
        "4: .quad 1b, 2b, 3b\n"
        ".text\n");
#endif

EXPORTED void interpret(unsigned /*number*/) {
  static const unsigned char restart_add_add_end[] = {0, 1, 1,
                                                      2};  // NOLINT(modernize-avoid-c-arrays): it has no library
  if (run_program(restart_add_add_end) != 3) __builtin_trap();
}

// For the benchmarks: next to nothing, and sixteen atomic adds.
EXPORTED void cheap(unsigned number) { __asm__ volatile("" ::"r"(number * 2654435761U)); }

EXPORTED void atomic_adds(unsigned /*number*/) {
  static __UINTPTR_TYPE__ counter = 0;
  for (int left = 16; left > 0; --left) __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
}

#ifdef __cpp_exceptions
FUNCTION void thrower(unsigned number) {
  if (number % 4 == 0) throw 1;
}

FUNCTION void catcher(unsigned number) {
  try {
    thrower(number);
  } catch (int) {
    STAY_ON_STACK();
  }
  // This keeps the catch from ending in a jump. It is a real instruction, because Windows takes a return address at an
  // epilog for one outside the try block.
  __asm__ volatile("nop");
}
#endif

EXPORTED void plugin_round(unsigned number) {
  steady(number);
  if (fibonacci(5) + starts_with_call(number) + tail_caller(number) == 1) never(number);
#ifdef __cpp_exceptions
  catcher(number);
#endif
  STAY_ON_STACK();
}
