# What code for the MSVC ABI expects of the C runtime. The tests' stacks need no probing.
  .text
  .globl __chkstk
__chkstk:
  ret

  .data
  .globl _fltused
_fltused:
  .long 0
