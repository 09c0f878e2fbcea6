/* A rank's phases: from one pass of its marker to the next, or slices of time. */
#ifndef APA_BPF_PHASES_H
#define APA_BPF_PHASES_H

#include "bpf/sites.h"

/* `ns`, less what probes have cost the rank since their total was `mark`. */
static __always_inline __u64 without_probes(const struct rank *rank, __u64 ns, __u64 mark)
{
    __u64 cost = rank->cost_ns[COST_PROBES] - mark;
    return cost < ns / 2 ? ns - cost : ns;
}

static __always_inline void phase_open(struct rank *rank, __u64 when)
{
    rank->phase_began_ns = when;
    rank->phase_mpi_ns = 0;
    rank->phase_cost_mark_ns = rank->cost_ns[COST_PROBES];
}

/* Closes the rank's phase, at a pass of `marker` or, with no place, as a slice of time. */
VERIFIED_ONCE int phase_close(struct rank *rank, const struct place *marker, __u64 now)
{
    if (!rank || !marker)
        return 0;
    __u64 length = without_probes(rank, now - rank->phase_began_ns, rank->phase_cost_mark_ns);
    __u64 mpi = rank->phase_mpi_ns < length ? rank->phase_mpi_ns : length;
    tally(rank, TALLY_PHASE, marker, fine_bucket(length, PHASE_BUCKET_BITS), length);
    tally(rank, TALLY_PHASE_MPI, marker, (__u32)(10 * mpi / (length + 1)), mpi);
    rank->phase_length_ns = length;
    return 0;
}

/* The span of a marker is the time in which it came round, whether or not probes saw that. */
static __always_inline void phase_extend_span(struct rank *rank, __u64 now)
{
    tally(rank, TALLY_PHASE_SPAN, &rank->marker, 0, now - rank->span_until_ns);
    rank->span_until_ns = now;
}

/*
 * A phase ends where the marker last returned, for that is when ranks leave a collective together.
 * It counts only if probes saw all of it.
 */
static __always_inline void phase_pass_marker(struct rank *rank, struct site *site, __u64 now,
                                              __u64 probed_since)
{
    __u64 boundary = site->last_seen_ns;
    if (!site->is_marker) {
        site->is_marker = true;
        rank->span_until_ns = site->first_ns;
        phase_open(rank, rank->marker_gap_ns ? 0 : site->last_boundary_ns);
    }
    phase_extend_span(rank, now);
    if (boundary < probed_since || now - boundary < rank->marker_gap_ns)
        return;
    if (rank->phase_began_ns >= probed_since)
        phase_close(rank, &rank->marker, boundary);
    phase_open(rank, boundary);
}

/* The user has named a function, and each entry into it begins a phase. */
static __always_inline void phase_pass_function(struct rank *rank, code_t code, __u64 now)
{
    rank->marker = (struct place){code};
    rank->marker_unprobed = false;
    if (rank->function_passes++) {
        phase_extend_span(rank, now);
        phase_close(rank, &rank->marker, now);
    }
    rank->span_until_ns = now;
    phase_open(rank, now);
}

static __always_inline void phase_tick(struct rank *rank, __u64 now)
{
    const struct place slice = {0};
    if (rank->marker.code) {
        if (rank->marker.call && rank->span_until_ns &&
            (rank->marker_unprobed || control.sets[SET_STEADY].tripped_ns))
            phase_extend_span(rank, now);
    } else if (now - rank->phase_began_ns >= control.slice_ns) {
        if (rank->phase_began_ns)
            phase_close(rank, &slice, now);
        phase_open(rank, now);
    }
}

#endif
