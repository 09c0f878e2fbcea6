/* The records that the kernel programs share with the agent. Nothing else crosses. */
#ifndef APA_BPF_RECORDS_H
#define APA_BPF_RECORDS_H

#include "bpf/records/ranks.h"
#include "bpf/records/tallies.h"

/* What the agent steers while the job runs. */
struct control {
    __u64 origin_ns;
    __u64 period_ns;
    __u64 min_wait_ns;
    __u64 slice_ns;
    __u64 merge_gap_ns;
    __u64 probes_changed_ns;
    __u32 threshold_ppm; /* share of a phase from which a site's time is an inefficiency */
    __u32 epoch;         /* chooses the tally map that is being filled */
    __u32 interrupt_ns, trap_ns, step_ns;
    __u32 counters;
    __u32 tables_awaited;
    __u32 has_hot_functions; /* which only windows probe */
    __u32 deaf_to_mappings;  /* the agent wants a notice if there may be new code */
    __s32 snapshots_left;
    __u32 snapshot_every; /* 0: only places that keep turning up */
    struct probe_set sets[PROBE_SETS];
};

#endif
