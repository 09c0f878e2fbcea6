/* The few kernel fields that apa reads. libbpf relocates them, so no vmlinux.h is needed. */
#ifndef APA_BPF_KERNEL_H
#define APA_BPF_KERNEL_H

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

struct task_struct {
    int pid;
    int tgid;
    unsigned int __state; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
    struct task_struct *group_leader;
    struct mm_struct *mm;
} __attribute__((preserve_access_index));

/* A function that the verifier checks once, on its own. Its pointer arguments may be NULL. */
#define VERIFIED_ONCE __attribute__((noinline))

/* Keeps the compiler from reasoning about a value that the verifier must see checked. */
#define OPAQUE(value) asm volatile("" : "+r"(value))

#define IN_ORDER() asm volatile("" ::: "memory")

static __always_inline __u64 later(__u64 a, __u64 b)
{
    return a > b ? a : b;
}

static __always_inline __u64 earlier(__u64 a, __u64 b)
{
    return a < b ? a : b;
}

#endif
