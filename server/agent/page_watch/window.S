// A thread has a window's pages protected when it opens the window, and again after each system
// call. Both paths end in a fault, so that a handler protects the pages with all signals blocked.
// Only rcx and r11 are used, which a system call changes anyway.
    .text

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

    .type offload_window_enter, @function
label offload_window_enter
    .cfi_startproc
    movq (%rsp), %r11
    leaq -128(%rsp), %rsp
    .cfi_adjust_cfa_offset 128
    movq %r11, (%rsp)
    jmp offload_window_test
    .cfi_endproc
    .size offload_window_enter, . - offload_window_enter

// The address to return to is on the stack, and the caller's red zone is above that.
    .type offload_window_call, @function
label offload_window_call
    .cfi_startproc
    .cfi_def_cfa %rsp, 136
    .cfi_offset %rip, -136
    syscall
label offload_window_test
    movl offload_window_traps(%rip), %ecx
    jrcxz 1f
label offload_window_trap
    hlt
1:  popq %r11
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %r11
    leaq 128(%rsp), %rsp
    .cfi_adjust_cfa_offset -128
    jmp *%r11
    .cfi_endproc
    .size offload_window_call, . - offload_window_call

    .section .note.GNU-stack, "", @progbits
