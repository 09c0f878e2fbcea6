/* Chooses the period of the ticks so that they do not alias with the job's loop. */
#ifndef APA_KERNEL_PERIOD_H
#define APA_KERNEL_PERIOD_H

#include "kb/base.h"

/* Whether a phase is long enough, beside the period, for its length to say where ticks fall. */
bool period_can_suit(uint64_t period_ns, uint64_t phase_ns);

/* A period within 8% of the given one: the best for the phase, or else another at each `turn`. */
uint64_t period_choose(uint64_t period_ns, uint64_t phase_ns, unsigned turn);

#endif
