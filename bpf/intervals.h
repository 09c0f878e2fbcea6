/*
 * The intervals in which a call site takes more of a rank's time than the knowledge allows. They
 * are kept at several levels, so that an episode stands out from a site that always takes some.
 */
#ifndef APA_BPF_INTERVALS_H
#define APA_BPF_INTERVALS_H

#include "bpf/sites.h"

/* In place of the time that a call waited, for time that samples found. */
#define NOT_TIMED (~0ULL)

/* Samples catch a site now and then, so its intervals must bridge longer gaps. */
#define SAMPLED_GAP_FACTOR 4

#define LEAST_INTERVAL_NS 10000000 /* at the site; one stall of the machine is less */
#define LONGEST_UNSENT_NS 50000000

/* An interval of this length, with this much time at the site, may be a change of behaviour. */
#define ONSET_NS 120000000
#define ONSET_AT_SITE_NS 40000000

/* Time at a site that ends `now`. An interval survives a pause of `slack_ns`, if it has credit. */
struct stay {
    struct place place;
    struct charge charge;
    __u64 now, slack_ns;
};

static __always_inline __u64 share_of(__u64 ns, __u64 ppm)
{
    return ns / 1000 * ppm / 1000;
}

static __always_inline void charge_add(struct charge *sum, const struct charge *more)
{
    sum->ns += more->ns;
    sum->waited_ns += more->waited_ns;
}

/* An interval is a tally named by its start, and grows by addition. */
static __always_inline void interval_send(const struct rank *rank, const struct place *place,
                                          struct interval *interval, __u32 level)
{
    __u32 index = start_index(interval->began_ns) << LEVEL_BITS | level;
    interval->earlier += interval->sent_until_ns == interval->began_ns;
    tally_many(rank, TALLY_INTERVAL, place, index, interval->ended_ns - interval->sent_until_ns,
               interval->unsent.ns);
    if (interval->unsent.waited_ns)
        tally_many(rank, TALLY_INTERVAL_WAIT, place, index, 0, interval->unsent.waited_ns);
    interval->sent_until_ns = interval->ended_ns;
    interval->unsent = (struct charge){0};
}

/* An interval grows only by stretches that are, as a whole, as dense as its level. */
VERIFIED_ONCE int interval_extend(const struct rank *rank, const struct stay *stay,
                                  struct interval *interval, __u32 level, __u64 ppm)
{
    if (!rank || !stay || !interval)
        return 0;
    __u64 began = later(stay->now - stay->charge.ns, interval->ended_ns);
    if (!interval->began_ns ||
        share_of(began - interval->ended_ns, ppm) > interval->tail.ns + interval->credit_ns)
        *interval = (struct interval){began, began, began, .earlier = interval->earlier};
    charge_add(&interval->tail, &stay->charge);
    __u64 owed = share_of(later(stay->now, began) - interval->ended_ns, ppm);
    if (interval->tail.ns < owed)
        return 0;
    interval->credit_ns =
        earlier(interval->credit_ns + interval->tail.ns - owed, share_of(stay->slack_ns, ppm));
    interval->ended_ns = later(stay->now, began);
    interval->total_ns += interval->tail.ns;
    charge_add(&interval->unsent, &interval->tail);
    interval->tail = (struct charge){0};

    /* The more intervals a site has had, the larger the next must be, so they stay few. */
    __u64 least = LEAST_INTERVAL_NS / 4 * (4 + (__u64)interval->earlier);
    if (interval->total_ns >= least &&
        (interval->unsent.ns >= LEAST_INTERVAL_NS ||
         interval->ended_ns - interval->sent_until_ns >= LONGEST_UNSENT_NS))
        interval_send(rank, &stay->place, interval, level);
    if (level && !interval->noticed && interval->ended_ns - interval->began_ns >= ONSET_NS &&
        interval->total_ns >= later(least, ONSET_AT_SITE_NS)) {
        interval->noticed = true;
        send_notice(&(struct notice){stay->place.code, rank->serial, NOTICE_ONSET, stay->place.call,
                                     level});
    }
    return 0;
}

/* Adds `ns` in MPI that end `now` to the rank's phase and to the site's intervals. */
VERIFIED_ONCE int intervals_charge(struct rank *rank, const struct place *place, __u64 now,
                                   __u64 ns, __u64 waited_ns)
{
    if (!rank || !place)
        return 0;
    struct site *site = site_find(rank->serial, place);
    if (!site)
        return 0;
    rank->phase_mpi_ns += ns;
    bool sampled = waited_ns == NOT_TIMED;
    __u64 phase = rank->phase_length_ns ? rank->phase_length_ns : control.slice_ns;
    struct stay stay = {*place,
                        {ns, sampled ? 0 : waited_ns},
                        now,
                        control.merge_gap_ns * (sampled ? SAMPLED_GAP_FACTOR : 1) + 2 * phase};
    __u64 ppm = control.threshold_ppm;
    for (__u32 level = 0; level < LEVELS; level++, ppm *= LEVEL_FACTOR)
        interval_extend(rank, &stay, &site->intervals[level], level, ppm);
    return 0;
}

#endif
