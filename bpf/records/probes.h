/* Probes, their sets, and their cost. */
#ifndef APA_BPF_RECORDS_PROBES_H
#define APA_BPF_RECORDS_PROBES_H

#include "bpf/records/limits.h"

enum probe_kind {
    PROBE_FUNCTION,
    PROBE_SITE,
    PROBE_RETURN,
    PROBE_BEGUN,
    PROBE_MADE,
    PROBE_PHASE,
    PROBE_CALIBRATION,
};

enum probe_set_id {
    SET_LIFETIME,
    SET_STEADY,
    SET_WINDOW,
    SET_HANDLES,
    SET_PHASE,
    PROBE_SETS
};

union probe_cookie {
    __u64 bits;
    struct {
        __u32 site_offset;
        __u32 site_object : 12;
        __u32 call : 8;
        __u32 kind : 3;
        __u32 stepped : 1;
        __u32 set : 3;
        __u32 generation : 5;
    };
};

/* A rank may spend 1/patience of its time on a set's hits, and burst_ns beyond that. */
struct probe_set {
    __u64 opened_ns;
    __u64 tripped_ns; /* written by the kernel, which measures nothing more for the set */
    __u64 burst_ns;
    __u32 patience;
    __u32 generation;
};

enum cost_source {
    COST_TICKS,
    COST_SWITCHES,
    COST_PROBES,
    COST_SOURCES
};

#endif
