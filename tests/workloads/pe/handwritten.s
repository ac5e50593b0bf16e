# The unwind records that only Microsoft's compiler, or Windows itself, makes; and a thread's first frame.
  .intel_syntax noprefix

  .macro export name
  .section .drectve, "yni"
  .ascii " /export:\name"
  .text
  .globl \name
  .p2align 4
\name:
  .endm

  .macro entry begin, end, record
  .section .pdata, "dr"
  .rva \begin, \end, \record
  .endm

  .macro record name
  .section .xdata, "dr"
  .p2align 2
\name:
  .endm

# Calls the function in rcx with the trap flag set. Like a thread's first frame, it has a return address of zero.
  export step_through
  .seh_proc step_through
  push 0
  sub rsp, 32
  .seh_stackalloc 32
  .seh_endprologue
  pushfq
  or qword ptr [rsp], 0x100
  popfq
  call rcx
  add rsp, 40
  ret
  .seh_endproc

# Its frame is found through rbp, so that a callee's wrongly restored rbp shows.
  export run
  .seh_proc run
  push rbp
  .seh_pushreg rbp
  sub rsp, 48
  .seh_stackalloc 48
  lea rbp, [rsp + 32]
  .seh_setframe rbp, 32
  .seh_endprologue
  sub rsp, 64
  call far_saves
  call chained
  call version_2
  call calls_in_every_way
  lea rsp, [rbp + 16]
  pop rbp
  rep ret
  .seh_endproc

  export leaf
  nop
  ret

far_saves:
  .seh_proc far_saves
  sub rsp, 0x100028
  .seh_stackalloc 0x100028
  mov [rsp + 0x100000], rbp
  .seh_savereg rbp, 0x100000
  movups [rsp + 0x100010], xmm6
  .seh_savexmm xmm6, 0x100010
  .seh_endprologue
  xor ebp, ebp
  call leaf
  mov rbp, [rsp + 0x100000]
  add rsp, 0x100028
  .byte 0xf2 # bnd
  ret
  .seh_endproc

calls_in_every_way:
  .seh_proc calls_in_every_way
  sub rsp, 168
  .seh_stackalloc 168
  .seh_endprologue
  lea r11, [rip + leaf]
  mov [rsp + 32], r11
  mov [rsp + 160], r11
  mov [rip + pointer], r11
  lea rax, [rsp + 32]
  call r11
  call [rax]
  call [rsp + 32]
  call [rsp + 160]
  call [rip + pointer]
  add rsp, 168
  jmp [rip + pointer]
  .seh_endproc

# Four parts: the primary one, one that saves rbp late, one chained to that, and one with an indirect entry.
  export chained
  push rbx
  sub rsp, 48
  jmp .Lsaving
.Lsaving:
  mov [rsp + 40], rbp
  xor ebp, ebp
  jmp .Lnested
  export chained_twice
.Lnested:
  call leaf
  mov rbp, [rsp + 40]
.Lclosing:
  call leaf
  add rsp, 48
  pop rbx
  jmp leaf
.Lchained_end:

  record .Lprimary_entry # a copy, as the linker sorts the real ones
  .rva chained, .Lsaving, .Lprimary_record
  entry chained, .Lsaving, .Lprimary_record
  entry .Lsaving, .Lnested, .Lsaving_record
  entry .Lnested, .Lclosing, .Lnested_record
  entry .Lclosing, .Lchained_end, .Lprimary_entry+1
  record .Lprimary_record
  .byte 1, 5, 2, 0
  .byte 5, 0x52 # allocate 48
  .byte 1, 0x30 # push rbx
  record .Lsaving_record
  .byte 0x21, 5, 2, 0
  .byte 5, 0x54, 5, 0 # save rbp at 40
  .rva chained, .Lsaving, .Lprimary_record
  record .Lnested_record
  .byte 0x21, 0, 0, 0
  .rva .Lsaving, .Lnested, .Lsaving_record

# Only its record tells that the last jump is a tail call and the first is not.
  export version_2
  push rbp
  sub rsp, 32
  lea rbp, [rip + 1f]
  jmp rbp
1:
  lea rax, [rip + leaf]
  add rsp, 32
.Lepilog:
  pop rbp
  jmp rax
.Lversion_2_end:

  entry version_2, .Lversion_2_end, .Lversion_2_record
  record .Lversion_2_record
  .byte 2, 5, 4, 0
  .byte 2, 0x06 # epilogs are two bytes long, counting one for the jump
  .byte 3, 0x06 # one begins three bytes before the end
  .byte 5, 0x32 # allocate 32
  .byte 1, 0x50 # push rbp

# The rest is never run: tests make up its stacks.
  export interrupted
  .seh_proc interrupted
  .seh_pushframe
  .seh_endprologue
  ud2
  .seh_endproc

  export interrupted_with_code
  .seh_proc interrupted_with_code
  .seh_pushframe @code
  .seh_endprologue
  ud2
  .seh_endproc

  export version_3
  ud2
  export endless_chain
  ud2
.Lend:

  entry version_3, endless_chain, .Lversion_3_record
  entry endless_chain, .Lend, .Lendless_record
  record .Lversion_3_record
  .byte 3, 0, 0, 0
  record .Lendless_record
  .byte 0x21, 0, 0, 0
  .rva endless_chain, .Lend, .Lendless_record

  .data
pointer:
  .quad 0
