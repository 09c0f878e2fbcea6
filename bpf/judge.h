/*
 * Tells waiting from transfer with no probe at all. Ticks fall on every CPU at one instant, so
 * they show whether the rank that a call depends on was even inside MPI.
 */
#ifndef APA_BPF_JUDGE_H
#define APA_BPF_JUDGE_H

#include "bpf/sites.h"

#define CALL_BLOCKS (CALL_SENDS | CALL_RECEIVES | CALL_COMPLETES | CALL_JOINS | CALL_POLLS)

static __always_inline bool same_tick(__u64 a, __u64 b)
{
    __u64 reach = control.period_ns / 4;
    return a - b + reach < 2 * reach;
}

/* The call that `peer` was in at the tick of `ns`, or -1 if that is not known. */
static __always_inline int call_at_tick(const struct rank *peer, __u64 ns)
{
    if (same_tick(peer->ticks[0].ns, ns))
        return peer->ticks[0].place.call;
    if (same_tick(peer->ticks[1].ns, ns))
        return peer->ticks[1].place.call;
    if (peer->off_since_ns && !is_brief_preemption(peer) && peer->off_since_ns <= ns &&
        (peer->off_until_ns > ns || peer->off_until_ns < peer->off_since_ns))
        return peer->off_place.call;
    return -1;
}

static __always_inline void note_absence(const struct rank *rank, __u64 now)
{
    struct absence *absent = world_of(rank)->absent;
    if (same_tick(absent[0].ns, now) || same_tick(absent[1].ns, now))
        return;
    *(absent[0].ns < absent[1].ns ? &absent[0] : &absent[1]) = (struct absence){now, rank->rank};
}

/* Judges a sample one tick late, when every other rank has recorded its own. */
VERIFIED_ONCE int judge_sample(const struct rank *rank, const struct tick_record *tick)
{
    if (!rank || !tick)
        return 0;
    __u32 flags = flags_of(tick->place.call);
    const struct site *site = site_find(rank->serial, &tick->place);
    if (!site || !(flags & CALL_BLOCKS) || flags & CALL_STARTS)
        return 0;
    const struct world *world = world_of(rank);
    __s32 partner = flags & CALL_POLLS ? rank->awaited : site->partner, culprit = -1;
    if (world->size == 2)
        partner = 1 - rank->rank;
    if (partner == PEER_WORLD) {
        if (same_tick(world->absent[0].ns, tick->ns))
            culprit = (__s32)world->absent[0].rank;
        else if (same_tick(world->absent[1].ns, tick->ns))
            culprit = (__s32)world->absent[1].rank;
    } else {
        const struct rank *peer = rank_of_peer(rank, partner);
        int call = peer ? call_at_tick(peer, tick->ns) : -1;
        if (call < 0)
            return 0;
        if (call == CALL_NONE ||
            (flags & CALL_MEETS && !(flags_of(call) & CALL_MEETS) && call != CALL_OTHER))
            culprit = partner;
    }
    tally(rank, TALLY_JUDGED, &tick->place, 0, tick->weight_ns);
    if (culprit >= 0)
        tally(rank, TALLY_JUDGED_WAITING, &tick->place, culprit, tick->weight_ns);
    return 0;
}

#endif
