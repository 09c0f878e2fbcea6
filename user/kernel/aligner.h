/*
 * Restarts the ticks of all CPUs at one instant, each from its own CPU. Coupled ranks then lose
 * their time together and not in turn, and their samples show the same moment.
 */
#ifndef APA_KERNEL_ALIGNER_H
#define APA_KERNEL_ALIGNER_H

#include "kb/base.h"

typedef struct Aligner Aligner;

Aligner *aligner_new(void);
void aligner_free(Aligner *aligner);

void aligner_add(Aligner *aligner, int cpu, int tick_fd);

/* CPUs with odd numbers follow the others by `stagger_ns`. */
void aligner_restart(Aligner *aligner, uint64_t period_ns, uint64_t stagger_ns);

/* The CPU time that its threads spent side by side with the busiest, which delays no one more. */
uint64_t aligner_parallel_ns(const Aligner *aligner);

#endif
