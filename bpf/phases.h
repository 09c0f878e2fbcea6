/* Phases, and the intervals in which a call site takes more of them than the knowledge allows. */
#ifndef APA_BPF_PHASES_H
#define APA_BPF_PHASES_H

#include "bpf/ranks.h"

/* Samples catch a site now and then, so its intervals must bridge longer gaps. */
#define SAMPLED_GAP_FACTOR 4

static __always_inline struct site *site_find(__u32 serial, const struct place *place)
{
    struct site_key key = {place->code, serial, place->call};
    return bpf_map_lookup_elem(&sites, &key);
}

VERIFIED_ONCE int site_create(__u32 serial, const struct place *place)
{
    static const struct site fresh = {.partner = PEER_UNKNOWN};
    if (!place)
        return 0;
    struct site_key key = {place->code, serial, place->call};
    bpf_map_update_elem(&sites, &key, &fresh, BPF_NOEXIST);
    return 0;
}

static __always_inline struct site *site_get(__u32 serial, const struct place *place)
{
    struct site *site = site_find(serial, place);
    if (site)
        return site;
    site_create(serial, place);
    return site_find(serial, place);
}

static __always_inline bool same_place(const struct place *a, const struct place *b)
{
    return a->code == b->code && a->call == b->call;
}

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

static __always_inline void phase_tick(struct rank *rank, __u64 now)
{
    const struct place slice = {0};
    if (rank->marker.call) {
        if ((rank->marker_unprobed || control.sets[SET_STEADY].tripped_ns) && rank->span_until_ns)
            phase_extend_span(rank, now);
    } else if (now - rank->phase_began_ns >= control.slice_ns) {
        if (rank->phase_began_ns)
            phase_close(rank, &slice, now);
        phase_open(rank, now);
    }
}

/*
 * Adds MPI time that ends `now` to the site's sum for this phase. Once that passes the threshold
 * the phase joins the site's interval, or starts one. An interval is a tally named by its start.
 */
VERIFIED_ONCE int phase_charge(struct rank *rank, const struct place *place, __u64 now, __u64 ns,
                               int sampled)
{
    if (!rank || !place)
        return 0;
    struct site *site = site_find(rank->serial, place);
    if (!site)
        return 0;
    __u64 phase = rank->phase_length_ns ? rank->phase_length_ns : control.slice_ns;
    rank->phase_mpi_ns += ns;
    if (site->phase_began_ns != rank->phase_began_ns) {
        site->phase_began_ns = rank->phase_began_ns;
        site->phase_ns = 0;
    }
    site->phase_ns += ns;
    if (site->phase_ns < phase / 1000 * control.threshold_ppm / 1000)
        return 0;
    __u64 began = now - ns;
    __u64 gap = control.merge_gap_ns * (sampled ? SAMPLED_GAP_FACTOR : 1) + 2 * phase;
    if (began > site->interval_ended_ns + gap)
        site->interval_began_ns = site->interval_ended_ns = began;
    __u32 start_ms = (site->interval_began_ns - control.origin_ns) / 1000000;
    tally_many(rank, TALLY_INTERVAL, place, start_ms, now - site->interval_ended_ns, ns);
    site->interval_ended_ns = now;
    return 0;
}

#endif
