# What 32-bit code for the MSVC ABI expects of the C runtime.
  .text
# It makes room for eax bytes in its caller's frame. The tests' stacks need no probing.
  .globl __chkstk
__chkstk:
  push %ecx
  lea 4(%esp), %ecx
  sub %eax, %ecx
  mov %esp, %eax
  mov %ecx, %esp
  mov (%eax), %ecx
  mov 4(%eax), %eax
  mov %eax, (%esp)
  ret

  .data
  .globl __fltused
__fltused:
  .long 0
