// Ways into the engine from any instruction of a kernel. They leave every register as it was.
    .text

.macro enter name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    pushq %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    pushq %\register
    .endr
    subq $1024, %rsp
    andq $-64, %rsp
.endm

.macro leave_to_kernel name
    leaq -72(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    popq %\register
    .endr
    popq %rbp
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

// A kernel calls this to evaluate a gate, which is a compiled breakpoint condition. The evaluator
// has no AVX instruction, so the vectors' upper halves need not be saved.
enter gdb_offload_gate
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\number, 16 * \number(%rsp)
    .endr
    movq 8(%rbp), %rdi
    movq (%rbp), %rsi
    leaq 16(%rbp), %rdx
    call offload_gate_skips
    movzbl %al, %eax
    addq %rax, 8(%rbp)
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps 16 * \number(%rsp), %xmm\number
    .endr
leave_to_kernel gdb_offload_gate

// A tick comes here. Unlike a gate, it may stand where the flags and whole vectors are in use.
.macro define_tick name, move, vector
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    // Most ticks come before the TimelineState's `wake_at`, and must be quick.
    .cfi_startproc
    pushq %rax
    .cfi_def_cfa_offset 16
    pushq %rcx
    .cfi_def_cfa_offset 24
    pushq %rdx
    .cfi_def_cfa_offset 32
    lahf
    seto %al
    movq offload_timeline_state@gottpoff(%rip), %rcx
    movq %fs:(%rcx), %rdx
    movq (%rdx), %rcx
    movq (%rcx), %rcx
    cmpq 8(%rdx), %rcx
    sbbq %rcx, %rcx
    addb $127, %al
    sahf
    popq %rdx
    .cfi_def_cfa_offset 24
    jrcxz 1f
    popq %rcx
    .cfi_def_cfa_offset 16
    popq %rax
    .cfi_def_cfa_offset 8
    ret
    .cfi_def_cfa_offset 24
1:  popq %rcx
    .cfi_def_cfa_offset 16
    popq %rax
    .cfi_def_cfa_offset 8
    jmp \name\()_awake
    .cfi_endproc
    .size \name, . - \name

enter \name\()_awake
    lahf
    seto %al
    movq %rax, 512(%rsp)
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \move %\vector\number, 32 * \number(%rsp)
    .endr
    .ifc \vector, ymm
    vzeroupper
    .endif
    movq %rbp, %rsi
    call offload_ticked
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \move 32 * \number(%rsp), %\vector\number
    .endr
    movq 512(%rsp), %rax
    addb $127, %al
    sahf
leave_to_kernel \name\()_awake
.endm

define_tick offload_tick_with_avx, vmovaps, ymm
define_tick offload_tick_with_sse, movaps, xmm

.macro each_state instruction
    movl $7, %eax
    xorl %edx, %edx
    \instruction (%rsp)
.endm

    .globl offload_preempt
    .hidden offload_preempt
    .type offload_preempt, @function
offload_preempt:
    .cfi_startproc
    .cfi_signal_frame
    pushq %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    pushq %\register
    .endr
    // This avoids pushfq, which would save gdb's trap flag too.
    lahf
    seto %al
    pushq %rax
    subq $1024, %rsp
    andq $-64, %rsp
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, 512 + 8 * \word(%rsp)
    .endr
    each_state xsave
    movq %rbp, %rdi
    call offload_preempted
    each_state xrstor
    movq -80(%rbp), %rax
    addb $127, %al
    sahf
leave_to_kernel offload_preempt

// gdb takes this for a function that the work-item in view has just called.
    .globl offload_rejoin
    .hidden offload_rejoin
    .type offload_rejoin, @function
offload_rejoin:
    .cfi_startproc
    nop
    nop
    movq offload_real_registers(%rip), %rbp
    .cfi_undefined %rip
    movq 8(%rbp), %rsp
    pushq (%rbp)
    movq 16(%rbp), %rbp
    jmp offload_preempt
    .cfi_endproc
    .size offload_rejoin, . - offload_rejoin

    .section .note.GNU-stack, "", @progbits
