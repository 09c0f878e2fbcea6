/*
 * Ties a wait to the work behind it. From the moment at which the two ranks were last in step, the
 * late rank's samples are tallied against the waiter's, under the site of the wait.
 */
#ifndef APA_BPF_DELAYS_H
#define APA_BPF_DELAYS_H

#include "bpf/messages.h"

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
    *moment_at(rank, rank->past_count) = (struct moment){
        place->code, now, ns / 1000, place->call != CALL_NONE, state == CPU_BLOCKED};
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

struct past_loop {
    struct rank *waiter, *owner;
};

static __always_inline const struct moment *recent_moment(struct past_loop *loop, __u32 index)
{
    return moment_at(loop->owner, loop->owner->past_count - 1 - index);
}

/* While the waiter was in another call, the late rank's work delayed that one. */
static long find_other_calls(__u32 index, struct past_loop *loop)
{
    struct stretch *stretch = &loop->waiter->stretch;
    const struct moment *moment = recent_moment(loop, index);
    if (moment->ns <= stretch->from_ns)
        return 1;
    if (moment->in_mpi && moment->ns < loop->waiter->open.entered_ns) {
        stretch->elsewhere_from_ns =
            moment->ns - later(moment->us * 1000ULL * moment->blocked, control.period_ns / 2);
        stretch->elsewhere_to_ns =
            later(stretch->elsewhere_to_ns, moment->ns + control.period_ns / 2);
    }
    return 0;
}

static long tally_work(__u32 index, struct past_loop *loop)
{
    const struct stretch *stretch = &loop->waiter->stretch;
    const struct moment *moment = recent_moment(loop, index);
    if (moment->ns <= stretch->from_ns)
        return 1;
    if (moment->in_mpi || !moment->code || moment->ns > stretch->to_ns ||
        (moment->ns > stretch->elsewhere_from_ns && moment->ns < stretch->elsewhere_to_ns))
        return 0;
    struct tally_key key = {moment->code, stretch->culprit, stretch->label | moment->blocked,
                            TALLY_DELAY};
    __u64 ns = moment->us * 1000ULL;
    bool is_waiter = loop->owner->slot == loop->waiter->slot;
    tally_add(&key, is_waiter ? 0 : ns, is_waiter ? ns : 0);
    return 0;
}

static __always_inline bool remembers(struct rank *rank, __u64 since)
{
    return moment_at(rank, rank->past_count)->ns <= since;
}

/* The open call waited for `culprit` until `arrived`. `kind` is the tally of that wait. */
VERIFIED_ONCE int delay_explain(struct rank *rank, __u32 kind, __s32 culprit, __u64 arrived)
{
    if (!rank)
        return 0;
    const struct place *site = &rank->open.place;
    struct rank *late = rank_of_peer(rank, culprit);
    __u64 from = later(rank->met_ns, *in_step_with(rank, culprit));
    if (!late || !all_calls_are_probed() || from < rank->in_step_ns || !remembers(rank, from) ||
        !remembers(late, from))
        return 0;
    __u32 hash = (__u32)((site->code + site->call) * 0x9e3779b97f4a7c15ULL >> 35);
    rank->stretch = (struct stretch){from, arrived, .culprit = culprit,
                                     .label = hash << 3 | (kind - TALLY_LATE_SEND) << 1};
    struct past_loop loop = {rank, rank};
    bpf_loop(PAST_MOMENTS, find_other_calls, &loop, 0);
    bpf_loop(PAST_MOMENTS, tally_work, &loop, 0);
    loop.owner = late;
    bpf_loop(PAST_MOMENTS, tally_work, &loop, 0);
    struct tally_key key = {site->code, culprit, rank->stretch.label, TALLY_DELAYED, site->call};
    tally_add(&key, 1, arrived - rank->open.entered_ns);
    return 0;
}

#endif
