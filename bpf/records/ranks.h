/* All that the kernel keeps of a rank and of its world. */
#ifndef APA_BPF_RECORDS_RANKS_H
#define APA_BPF_RECORDS_RANKS_H

#include "bpf/records/calls.h"
#include "bpf/records/probes.h"

struct tick_record {
    __u64 ns;
    __u64 weight_ns;
    struct place place;
};

/* A sample, or a time off the CPU, that ended at `ns`. */
struct moment {
    code_t code;
    __u64 ns;
    __u32 us;
    __u8 call, blocked;
};

/* The time that led up to a wait. */
struct stretch {
    __u64 from_ns, to_ns;
    __u64 elsewhere_from_ns, elsewhere_to_ns;
    __s32 culprit;
    __u32 part;
};

struct rank {
    /* Set by the agent. */
    __s32 rank;
    __u32 world;
    __u32 serial; /* tells apart the processes that use this slot in turn */
    __u32 slot;
    struct abi abi;
    struct place marker;
    __u64 marker_gap_ns;   /* closer passes of the marker belong to one phase */
    __u64 marker_unprobed; /* only windows see it */

    __u64 busy; /* programs now at work on this rank */
    __u64 began_ns, ended_ns;
    __u32 thread; /* the one that initialised MPI; 0 for the main thread */
    __u32 initialising;

    __u64 accounted_ns;
    struct tick_record ticks[2];
    __u64 off_since_ns, off_until_ns, crowded_until_ns;
    struct place off_place;
    struct off_walk {
        __u64 due_ns;
        struct place place;
    } off_walks[2]; /* blocked and preempted apart, so that a storm of one does not hide the other
                     */
    __u32 yielded;
    __u32 off_state;
    __u32 tick_count;

    __u64 phase_began_ns, phase_mpi_ns, phase_length_ns, span_until_ns;
    __u64 phase_cost_mark_ns;
    __u64 function_passes; /* of the function that the user has named as the phase */

    __u64 cost_ns[COST_SOURCES];
    __u64 steady_cost_ns;
    __u64 mpi_ns;
    __u64 repaid_ns[PROBE_SETS];
    __u64 recent_hits[PROBE_SETS][RECENT_HITS];
    __u32 hit_count[PROBE_SETS];

    __u64 met_ns, in_step_with_ns[STEP_PEERS];
    __u64 past_count;
    struct moment past[PAST_MOMENTS];
    struct stretch stretch;

    __u64 deed_count;
    struct deed deeds[PAST_DEEDS];
    struct inquiry inquiry;
    struct last_wait last_wait;
    __u64 joined_ns; /* when its last collective had all that it needed */

    struct construction construction;
    __u64 handles_since_ns; /* older handles may have been freed unseen */

    struct walk walk;
    struct arguments arguments;
    struct open_call open;
    struct match match;
    __s32 awaited;    /* the partner of the request that it started last */
    __u64 in_step_ns; /* older messages may have been received unseen */
    __u64 pending;    /* bit set over requests */
    __u64 lost_receives;
    struct message requests[MAX_REQUESTS];
    __u64 inbox_tail;
    __u64 inbox_head;
    struct message inbox[INBOX_SIZE];
};

struct absence {
    __u64 ns;
    __s64 rank;
};

struct world {
    __u64 id; /* of its team */
    __u32 size;
    struct absence absent[2]; /* a rank that was outside MPI at each of the last two ticks */
};

struct rank_key {
    __u32 world;
    __s32 rank;
};

/* Kept with every process of the job. */
struct member {
    __u32 slot; /* + 1; 0 for a process that is no rank */
};

#endif
