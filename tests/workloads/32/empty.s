# A 32-bit process for a tracer to put code and a stack in.
  .text
  .globl _start
_start:
  ud2

  .section .room, "awx", @nobits
  .space 0x800000
  .section .note.GNU-stack, "", @progbits
