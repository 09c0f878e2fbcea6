/* What the kernel programs know of x86-64: registers, arguments and the shape of a frame. */
#ifndef APA_BPF_X86_MACHINE_H
#define APA_BPF_X86_MACHINE_H

#include "bpf/kernel.h"
#include "bpf/records.h"

#define WORD 8
#define SYSTEM_CALL_YIELD 24

/* Offsets in the ucontext that a signal handler's stack pointer returns to. */
#define SIGNAL_BP 120
#define SIGNAL_BX 128
#define SIGNAL_SP 160
#define SIGNAL_IP 168

static __always_inline bool read_word(__u64 *word, __u64 address)
{
    return bpf_probe_read_user(word, WORD, (const void *)address) == 0;
}

static __always_inline bool tick_was_in_kernel(const struct bpf_perf_event_data *tick)
{
    __u64 ip = tick->regs.rip;
    return (__s64)ip < 0;
}

/* The registers that the task has, or had when it last entered the kernel. */
static __always_inline void frame_of_task(struct frame *frame, struct task_struct *task)
{
    struct pt_regs *saved = (void *)bpf_task_pt_regs(task);
    *frame = (struct frame){saved->rip, saved->rsp, saved->rbp, saved->rbx};
}

static __always_inline bool is_yielding(struct task_struct *task)
{
    return ((struct pt_regs *)bpf_task_pt_regs(task))->orig_rax == SYSTEM_CALL_YIELD;
}

static __always_inline void frame_of_tick(struct frame *frame,
                                          const struct bpf_perf_event_data *tick)
{
    frame->ip = tick->regs.rip;
    frame->sp = tick->regs.rsp;
    frame->bp = tick->regs.rbp;
    frame->bx = tick->regs.rbx;
}

/* `called` says whether the return address is on the stack yet. */
static __always_inline void arguments_of(struct arguments *arguments, const struct pt_regs *regs,
                                         __u32 call, bool called)
{
    *arguments = (struct arguments){
        {regs->rdi, regs->rsi, regs->rdx, regs->rcx, regs->r8, regs->r9},
        regs->rsp + (called ? WORD : 0),
        call,
    };
}

static __always_inline __u64 argument_at(const struct arguments *arguments, __u64 position)
{
    __u64 index = position - 1, value = 0;
    OPAQUE(index);
    if (index < REGISTER_ARGUMENTS)
        return arguments->registers[index];
    if (position)
        read_word(&value, arguments->stack + (index - REGISTER_ARGUMENTS) * WORD);
    return value;
}

/* The caller's frame, at a probe on a function that has not touched the stack. */
static __always_inline void frame_of_caller(struct frame *frame, const struct pt_regs *regs)
{
    *frame = (struct frame){0, regs->rsp + WORD, regs->rbp, regs->rbx};
    read_word(&frame->ip, frame->sp - WORD);
}

static __always_inline bool follows_call(__u64 address)
{
    __u64 bytes = 0;
    if (!read_word(&bytes, address - WORD))
        return false;
    /* `call rel32`, or an indirect call (ff /2) that is 2, 3, 6 or 7 bytes long. */
    const __u64 mask = 0x38ff, indirect = 0x10ff;
    return (bytes >> 24 & 0xff) == 0xe8 || (bytes >> 48 & mask) == indirect ||
           (bytes >> 40 & mask) == indirect || (bytes >> 16 & mask) == indirect ||
           (bytes >> 8 & mask) == indirect;
}

/* Where code without unwind rows is likely to keep its return address: BLAS kernels use bx. */
static __always_inline __u64 scan_start(const struct frame *frame)
{
    return frame->bx - frame->sp < (1 << 20) ? frame->bx : frame->sp;
}

static __always_inline bool step_out_of_signal(struct frame *frame)
{
    __u64 context = frame->sp;
    return read_word(&frame->bp, context + SIGNAL_BP) &&
           read_word(&frame->bx, context + SIGNAL_BX) &&
           read_word(&frame->sp, context + SIGNAL_SP) && read_word(&frame->ip, context + SIGNAL_IP);
}

/* Replaces `frame` by its caller's. */
VERIFIED_ONCE int step_out(struct frame *frame, const struct unwind_row *row)
{
    if (!frame || !row)
        return false;
    __u64 cfa = row->cfa_offset;
    switch (row->cfa) {
    case CFA_SP:
        cfa += frame->sp;
        break;
    case CFA_BP:
        cfa += frame->bp;
        break;
    case CFA_BX:
        cfa += frame->bx;
        break;
    case CFA_PLT: /* a 16-byte stub has pushed one word once it is past its eleventh byte */
        cfa = frame->sp + ((frame->ip & 15) >= 11 ? 2 * WORD : WORD);
        break;
    case CFA_AT_BP:
        if (!read_word(&cfa, frame->bp + cfa))
            return false;
        break;
    case CFA_SIGNAL:
        return step_out_of_signal(frame);
    default:
        return false;
    }
    if (cfa <= frame->sp)
        return false;
    if (row->bx_slot)
        read_word(&frame->bx, cfa + (__s64)row->bx_slot * WORD);
    if (row->bp_slot)
        read_word(&frame->bp,
                  row->bp_slot == SAVED_AT_BP ? frame->bp : cfa + (__s64)row->bp_slot * WORD);
    frame->sp = cfa;
    return read_word(&frame->ip, cfa - WORD);
}

#endif
