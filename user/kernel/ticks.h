/* The cpu-clock event of each CPU. It drives the sampler, and its ring brings news of mappings. */
#ifndef APA_KERNEL_TICKS_H
#define APA_KERNEL_TICKS_H

#include "user/kernel/kernel.h"

#include <sys/types.h>

typedef struct {
    uint64_t start, size, offset;
    const char *path;
} MappedCode;

typedef struct {
    pid_t pid;
    const uint64_t *registers;
    const uint8_t *stack;
    size_t stack_size;
} StackCopy;

typedef struct {
    bool (*on_mapping)(pid_t pid, const MappedCode *code,
                       void *data); /* true if it was the job's */
    void (*on_stack)(const StackCopy *copy, void *data);
    void (*on_loss)(uint64_t records, void *data);
    void *data;
} TickHandlers;

typedef struct Ticks Ticks;

Ticks *ticks_new(Kernel *kernel, TickHandlers handlers, GError **error);
void ticks_free(Ticks *ticks);

/* Restarts all CPUs together, with a period near this one that suits the phase, or 0 for none. */
void ticks_restart(Ticks *ticks, uint64_t period_ns, uint64_t phase_ns);

void ticks_read(Ticks *ticks);

/*
 * Reads the rings, and sets whether they wake the agent from now on, as they must while ranks
 * start. Otherwise the kernel sends NOTICE_NEW_CODE when they need reading.
 */
void ticks_set_alert(Ticks *ticks, bool alert);

int ticks_fd(const Ticks *ticks, int cpu);
uint64_t ticks_parallel_ns(const Ticks *ticks);

#endif
