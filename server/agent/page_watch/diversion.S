// Calls offload_run_errand from any instruction of the program, and preserves every register.
    .text

// Saves or restores the x87, SSE, AVX and AVX-512 registers.
.macro each_state instruction
    movl $0xe7, %eax
    xorl %edx, %edx
    \instruction (%rsp)
.endm

    .globl offload_diversion
    .hidden offload_diversion
    .type offload_diversion, @function
offload_diversion:
    .cfi_startproc
    .cfi_signal_frame
    .cfi_def_cfa %rsp, 0
    .cfi_undefined %rip
    // This steps over the red zone, and leaves one word for the address to return to.
    leaq -136(%rsp), %rsp
    pushfq
    // The registers end up in the order that mcontext_t has.
    .irp register, rcx, rax, rdx, rbx, rbp, rsi, rdi, r15, r14, r13, r12, r11, r10, r9, r8
    pushq %\register
    .endr
    movq %rsp, %rbx
    .cfi_def_cfa %rbx, 264
    .cfi_offset %rip, -136
    .set place, -264
    .irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
    .cfi_offset %\register, place
    .set place, place + 8
    .endr
    subq $4096, %rsp
    andq $-64, %rsp
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, 512 + 8 * \word(%rsp)
    .endr
    each_state xsave
    cld
    movq %rbx, %rdi
    call offload_run_errand
    each_state xrstor
    movq %rbx, %rsp
    .cfi_def_cfa_register %rsp
    .irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
    popq %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore %\register
    .endr
    popfq
    .cfi_adjust_cfa_offset -8
    ret $128
    .cfi_endproc
    .size offload_diversion, . - offload_diversion

    .section .note.GNU-stack, "", @progbits
