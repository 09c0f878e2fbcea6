/*
 * Finds whom a rank waited for in a collective that members may pass at different times: a rooted
 * or non-blocking one, a scan, or a window's synchronisation. It reads the others' deeds.
 */
#ifndef APA_BPF_COLLECTIVES_H
#define APA_BPF_COLLECTIVES_H

#include "bpf/deeds.h"
#include "bpf/handles.h"

static __always_inline bool is_rooted(const struct message *own)
{
    return own->part == LATE_ROOT || own->part == LATE_INPUT;
}

/* Whether the rank only hands data over, as the root of a broadcast does. */
static __always_inline bool only_gives(const struct rank *rank, const struct message *own)
{
    if (own->part == LATE_PREFIX)
        return own->team.local == 0;
    return is_rooted(own) && (own->peer == rank->rank) == (own->part == LATE_ROOT);
}

static __always_inline bool needs_member(const struct rank *rank, const struct message *own,
                                         __s32 local, __s32 member)
{
    if (own->loose || only_gives(rank, own))
        return false;
    if (own->part == LATE_ROOT)
        return member == own->peer;
    return own->part != LATE_PREFIX || local < own->team.local;
}

/* Oldest first, it takes the first entry that is not used up, unless the call outlasted that. */
static long find_entry(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    struct inquiry *inquiry = &rank->inquiry;
    const struct message *own = &rank->match.want;
    __u64 age = PAST_DEEDS - 1 - index;
    const struct deed *deed = deed_at(loop->other, age);
    __u64 entered = deed->entered_ns;
    if (deed->half != HALF_JOIN || deed->team != own->team.id || deed->part != own->part ||
        entered > rank->match.left_ns)
        return 0;
    inquiry->seen = true;
    if (entered <= rank->joined_ns)
        return 0;
    /* A later entry is the awaited one only if the member was away until then. */
    if (!inquiry->found_ns ||
        2 * absence_before(loop->other, age) + later(inquiry->found_ns, rank->open.entered_ns) >=
            entered)
        inquiry->found_ns = entered;
    return !outlasts(rank, inquiry->found_ns, rank->match.bytes);
}

static long find_needed(__u32 local, struct rank_loop *outer)
{
    struct rank *rank = outer->rank;
    const struct message *own = &rank->match.want;
    __s32 member = team_member(rank, own->team.id, (__s32)local);
    if ((__s32)local == own->team.local || !needs_member(rank, own, (__s32)local, member))
        return 0;
    struct rank_loop loop = {rank, rank_of_peer(rank, member)};
    rank->inquiry.seen = rank->inquiry.found_ns = 0;
    if (loop.other)
        bpf_loop(PAST_DEEDS, find_entry, &loop, 0);
    if (!rank->inquiry.seen && outlasts(rank, 0, rank->match.bytes))
        rank->open.blind = true;
    note_arrival(&rank->match.needed, later(rank->inquiry.found_ns, 1), member, own->part);
    return 0;
}

static long find_releaser(__u32 local, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    const struct message *own = &rank->match.want;
    __u32 part = is_rooted(own) || own->part == LATE_PREFIX ? LATE_ARRIVAL : own->part;
    if ((__s32)local != own->team.local)
        note_release(rank, team_member(rank, own->team.id, (__s32)local), rank->match.needed.ns,
                     is_rooted(own) && only_gives(rank, own) ? LATE_RECEIVE : part);
    return 0;
}

/* Notes in rank->match the members that came last to the collective `own`. */
VERIFIED_ONCE int collective_match(struct rank *rank, const struct message *own)
{
    if (!rank || !own)
        return 0;
    struct match *match = &rank->match;
    struct rank_loop loop = {rank};
    match->want = *own;
    match->bytes = known_bytes(own->bytes) * own->team.size;
    if (!own->team.id && world_of(rank)->size == 2 && !is_rooted(own) && own->part != LATE_PREFIX)
        match->want.team = (struct team){0, 0, 2};
    if (!match->want.team.size || (is_rooted(own) && own->peer < 0)) {
        rank->open.blind = true;
    } else if (match->left_ns > rank->open.entered_ns + control.min_wait_ns) {
        bpf_loop(match->want.team.size, find_needed, &loop, 0);
        if (outlasts(rank, match->needed.ns, match->bytes))
            bpf_loop(match->want.team.size, find_releaser, &loop, 0);
    }
    match->was_quick = !outlasts(rank, 0, match->bytes);
    rank->joined_ns = later(rank->joined_ns, later(own->posted_ns, match->needed.ns));
    return 0;
}

#endif
