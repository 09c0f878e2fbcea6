/*
 * Ties a wait to the work behind it. From the moment at which the two ranks were last in step, the
 * late rank's samples are tallied against the waiter's, under the site of the wait.
 */
#ifndef APA_BPF_DELAYS_H
#define APA_BPF_DELAYS_H

#include "bpf/deeds.h"

/* A wait of less than this share of the time that led up to it would add only noise. */
#define EXPLAINED_FROM_ONE_IN 50

static __always_inline struct moment *moment_at(struct rank *rank, __u64 position)
{
    OPAQUE(position);
    return &rank->past[position % PAST_MOMENTS];
}

static __always_inline void past_add(struct rank *rank, const struct place *place, __u32 state,
                                     __u64 now, __u64 ns)
{
    if (state == CPU_PREEMPTED)
        return;
    *moment_at(rank, rank->past_count) =
        (struct moment){place->code, now, ns / 1000, place->call, state == CPU_BLOCKED};
    IN_ORDER();
    rank->past_count++;
}

static __always_inline __u64 *in_step_with(struct rank *rank, __u64 peer)
{
    OPAQUE(peer);
    return &rank->in_step_with_ns[peer % STEP_PEERS];
}

static __always_inline void note_in_step(struct rank *rank, __s32 peer, __u64 when)
{
    struct rank *other = rank_of_peer(rank, peer);
    *in_step_with(rank, peer) = when;
    if (other)
        *in_step_with(other, rank->rank) = when;
}

static __always_inline const struct moment *recent_moment(struct rank_loop *loop, __u32 index)
{
    return moment_at(loop->other, loop->other->past_count - 1 - index);
}

/* While the waiter was in another call, the late rank's work delayed that one. */
static long find_other_calls(__u32 index, struct rank_loop *loop)
{
    struct stretch *stretch = &loop->rank->stretch;
    const struct moment *moment = recent_moment(loop, index);
    if (moment->ns <= stretch->from_ns)
        return 1;
    if (moment->call && moment->ns < loop->rank->open.entered_ns) {
        stretch->elsewhere_from_ns =
            moment->ns - later(moment->us * 1000ULL * moment->blocked, control.period_ns / 2);
        stretch->elsewhere_to_ns =
            later(stretch->elsewhere_to_ns, moment->ns + control.period_ns / 2);
    }
    return 0;
}

static long tally_work(__u32 index, struct rank_loop *loop)
{
    const struct stretch *stretch = &loop->rank->stretch;
    const struct moment *moment = recent_moment(loop, index);
    if (moment->ns <= stretch->from_ns)
        return 1;
    bool is_waiter = loop->other->slot == loop->rank->slot;
    if ((moment->call && is_waiter) || !moment->code || moment->ns > stretch->to_ns ||
        (moment->ns > stretch->elsewhere_from_ns && moment->ns < stretch->elsewhere_to_ns))
        return 0;
    __u64 ns = moment->us * 1000ULL;
    tally_via(stretch->culprit, TALLY_DELAY, &(struct place){moment->code, moment->call},
              &loop->rank->open.place, stretch->part << 1 | moment->blocked, is_waiter ? 0 : ns,
              is_waiter ? ns : 0);
    return 0;
}

static __always_inline bool remembers(struct rank *rank, __u64 since)
{
    return moment_at(rank, rank->past_count)->ns <= since;
}

/* The open call waited for this arrival. */
VERIFIED_ONCE int delay_explain(struct rank *rank, const struct arrival *arrival)
{
    if (!rank || !arrival)
        return 0;
    struct rank *late = rank_of_peer(rank, arrival->rank);
    __u64 from = later(rank->met_ns, *in_step_with(rank, arrival->rank));
    __u64 waited = arrival->ns - rank->open.ready_ns;
    if (!late || !all_calls_are_probed() || from < rank->in_step_ns || !remembers(rank, from) ||
        !remembers(late, from) || from + waited * EXPLAINED_FROM_ONE_IN < arrival->ns)
        return 0;
    rank->stretch =
        (struct stretch){from, arrival->ns, .culprit = arrival->rank, .part = arrival->part};
    struct rank_loop loop = {rank, rank};
    bpf_loop(PAST_MOMENTS, find_other_calls, &loop, 0);
    bpf_loop(PAST_MOMENTS, tally_work, &loop, 0);
    loop.other = late;
    bpf_loop(PAST_MOMENTS, tally_work, &loop, 0);
    tally(late, TALLY_DELAYED, &rank->open.place, arrival->part, waited);
    return 0;
}

#endif
