/* Charges what a CPU's counters gained since its last tick to the rank that ran there. */
#ifndef APA_BPF_COUNTERS_H
#define APA_BPF_COUNTERS_H

#include "bpf/ranks.h"

struct counter_loop {
    const struct rank *rank;
    struct counter_readings *last;
    bool continuous;
};

static long read_counter(__u32 index, struct counter_loop *loop)
{
    const struct place nowhere = {0};
    struct bpf_perf_event_value now;
    __u64 slot = index;
    OPAQUE(slot);
    if (slot >= MAX_COUNTERS ||
        bpf_perf_event_read_value(&counters, bpf_get_smp_processor_id() * MAX_COUNTERS + index,
                                  &now, sizeof now))
        return 0;
    struct bpf_perf_event_value *last = &loop->last->values[slot];
    /* A count that shared the PMU with another user is withheld. */
    if (loop->continuous && now.enabled - last->enabled == now.running - last->running)
        tally_many(loop->rank, TALLY_COUNTER, &nowhere, index, now.enabled - last->enabled,
                   now.counter - last->counter);
    *last = now;
    return 0;
}

/* MPI spins while it waits, so only ticks in the user's own work count. */
VERIFIED_ONCE int counters_sample(const struct rank *rank, __u64 now, int working)
{
    __u32 zero = 0;
    struct counter_readings *last = bpf_map_lookup_elem(&readings, &zero);
    if (!rank || !last)
        return 0;
    if (!working) {
        last->serial = 0;
        return 0;
    }
    struct counter_loop loop = {
        rank, last, last->serial == rank->serial && now - last->ns < control.period_ns * 3 / 2};
    bpf_loop(control.counters, read_counter, &loop, 0);
    last->serial = rank->serial;
    last->ns = now;
    return 0;
}

#endif
