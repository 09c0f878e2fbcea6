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


/* Closes the rank's phase, at a pass of `marker` or, with no place, as a slice of time. */
VERIFIED_ONCE int phase_close(struct rank *rank, const struct place *marker, __u64 now)
{
    if (!rank || !marker)
        return 0;
    __u64 length = now - rank->phase_began_ns;
    __u64 mpi = rank->phase_mpi_ns < length ? rank->phase_mpi_ns : length;
    tally(rank, TALLY_PHASE, marker, fine_bucket(length, PHASE_BUCKET_BITS), length);
    tally(rank, TALLY_PHASE_MPI, marker, (__u32)(10 * mpi / (length + 1)), mpi);
    rank->phase_length_ns = length;
    rank->phase_began_ns = now;
    rank->phase_mpi_ns = 0;
    return 0;
}

/* A phase counts only if probes saw all of it; the span tells how many more there were. */
static __always_inline void phase_pass_marker(struct rank *rank, struct site *site, __u64 now,
                                              __u64 probed_since)
{
    if (!site->span_counted) {
        site->span_counted = true;
        tally(rank, TALLY_PHASE_SPAN, &rank->marker, 0, now - site->first_ns);
        rank->phase_began_ns = rank->marker_gap_ns ? 0 : site->last_entry_ns;
    } else {
        tally(rank, TALLY_PHASE_SPAN, &rank->marker, 0, now - site->last_entry_ns);
    }
    if (site->last_seen_ns < probed_since) {
        rank->phase_began_ns = rank->marker_gap_ns ? 0 : now;
        rank->phase_mpi_ns = 0;
    } else if (now - site->last_seen_ns >= rank->marker_gap_ns) {
        if (rank->phase_began_ns >= probed_since)
            phase_close(rank, &rank->marker, now);
        rank->phase_began_ns = now;
    }
}

static __always_inline void phase_tick(struct rank *rank, __u64 now)
{
    const struct place slice = {0};
    if (rank->marker.call)
        return;
    if (!rank->phase_began_ns)
        rank->phase_began_ns = now;
    else if (now - rank->phase_began_ns >= control.slice_ns)
        phase_close(rank, &slice, now);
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
