/* What leaves the kernel: tallies, counts and notices. */
#ifndef APA_BPF_RECORDS_TALLIES_H
#define APA_BPF_RECORDS_TALLIES_H

#include "bpf/records/limits.h"

/* docs/architecture.md says what index, count and sum mean for each kind. */
enum tally_kind {
    TALLY_CODE,
    TALLY_SAMPLED,
    TALLY_SAMPLED_IN_TIMED,
    TALLY_JUDGED,
    TALLY_JUDGED_WAITING,
    TALLY_SIZE,
    TALLY_LATENCY,
    TALLY_FROM,
    TALLY_TO,
    TALLY_MATCHED,
    TALLY_WAIT,
    TALLY_EXAMINED,
    TALLY_RELAYED,
    TALLY_SERVED,
    TALLY_OVERTAKEN,
    TALLY_PHASE,
    TALLY_PHASE_SPAN,
    TALLY_PHASE_MPI,
    TALLY_INTERVAL,
    TALLY_INTERVAL_WAIT,
    TALLY_ACTIVE,
    TALLY_COUNTER,
    TALLY_CYCLE,
    TALLY_SQUARES,
    TALLY_DELAYED,
    TALLY_DELAY,
    TALLY_GAP,
    TALLY_KINDS
};

enum cpu_state {
    CPU_USER,
    CPU_KERNEL,
    CPU_BLOCKED,
    CPU_PREEMPTED
};

/* Phase lengths get 32 buckets to the octave, so that their median is good to 2%. */
#define PHASE_BUCKET_BITS 5

/* Latencies are squared in units of 2^14 ns, which keeps their sum within 64 bits. */
#define SQUARE_SHIFT 14
#define LONGEST_SQUARED_NS (1ULL << 40)

/* The index of TALLY_CODE also tells when, in eras that grow with the job's age. */
#define STATE_BITS 2
#define ERA_UNIT_NS 250000000
#define ERA_BUCKET_BITS 2

/* The index of an interval is its start and its level. Each level is denser than the one below. */
#define START_UNIT_NS 4000000
#define LEVEL_BITS 2
#define LEVEL_FACTOR 3

/* The loops of these first ranks stand for the job's. */
#define PACING_RANKS 2

/* `via` is a second place, for the tallies that tie two together. */
struct tally_key {
    code_t code;
    __s32 rank;
    __u32 index;
    __u32 kind;
    __u16 call, via_call;
    code_t via;
};

/* What the search can ask for at a site. */
enum measure {
    MEASURE_LATENCY = 1,
    MEASURE_CAUSES = 2,
    MEASURE_PARTNER = 4,
};

struct site_key {
    code_t code;
    __u32 serial; /* of a rank; 0 for all of them */
    __u32 call;
};

struct tally_value {
    __u64 count;
    __u64 sum;
};

enum event_count {
    COUNT_SAMPLES,
    COUNT_UNWOUND,
    COUNT_OTHER_THREADS,
    COUNT_LOST_TALLIES,
    COUNT_LOST_NOTICES,
    COUNT_LOST_REQUESTS,
    COUNT_LOST_MESSAGES,
    COUNT_LOST_PROCESSES,
    EVENT_COUNTS
};

enum notice_kind {
    NOTICE_BEGAN,
    NOTICE_GONE,
    NOTICE_FORKED,
    NOTICE_NEW_CODE,
    NOTICE_SITE_SAMPLED,
    NOTICE_SITE_REPEATED,
    NOTICE_ONSET,
    NOTICE_TRIPPED,
    NOTICE_OUTSIDER,
};

struct notice {
    code_t code;
    __u32 serial;
    __u8 kind;
    __u8 detail; /* the call of a site, or the set that tripped */
    __u8 level;  /* of the interval that has begun */
};

#endif
