    .text

// void NAME(void** save, void* resume)
.macro define_switch name, returns
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    .irp register, rbp, rbx, r12, r13, r14, r15
    pushq %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\register, 0
    .endr
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    popq %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore %\register
    .endr
    .if \returns
    ret
    .else
    popq %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    jmp *%rcx
    .endif
    .cfi_endproc
    .size \name, . - \name
.endm

// A return to another stack is mispredicted, unless both were left through the same calls.
define_switch offload_switch, 0
define_switch offload_switch_alike, 1

// DW_CFA_expression: the caller's register is stored at rbx + offset.
.macro saved_in_host_frame number, offset
    .cfi_escape 0x10, \number, 2, 0x73, \offset
.endm

// The outermost frame of a fiber calls r12(r13). Its caller appears to be the HostFrame at rbx.
// gdb lets a backtrace move to a lower stack only from a function of this name.
    .globl offload_start_below_host
    .hidden offload_start_below_host
    .type __morestack, @function
__morestack:
    .cfi_startproc
    .cfi_escape 0x0f, 3, 0x73, 8, 0x06 // DW_CFA_def_cfa_expression: *(rbx + 8)
    saved_in_host_frame 16, 0
    saved_in_host_frame 3, 16
    saved_in_host_frame 6, 24
    saved_in_host_frame 12, 32
    saved_in_host_frame 13, 40
    saved_in_host_frame 14, 48
    saved_in_host_frame 15, 56
.Lstart_below_host:
    movq %r13, %rdi
    callq *%r12
    ud2
    .cfi_endproc
    .size __morestack, . - __morestack

// The entry is a separate label, so that gdb knows the function above by one name.
offload_start_below_host:
    jmp .Lstart_below_host

// The outermost frame of a fiber that has no host frame to show as its caller.
    .globl offload_start_alone
    .hidden offload_start_alone
    .type offload_start_alone, @function
offload_start_alone:
    .cfi_startproc
    .cfi_undefined %rip
    movq %r13, %rdi
    callq *%r12
    ud2
    .cfi_endproc
    .size offload_start_alone, . - offload_start_alone

    .section .note.GNU-stack, "", @progbits
