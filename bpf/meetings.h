/*
 * Finds the last rank to arrive at a blocking collective of all with all. No member leaves one
 * before all have come, so the first to leave ends its generation, and no sequence number is
 * needed. Unknown communicators share a venue, where a meeting counts if every rank is in it.
 */
#ifndef APA_BPF_MEETINGS_H
#define APA_BPF_MEETINGS_H

#include "bpf/deeds.h"
#include "bpf/handles.h"

/* In a world of two, one rank may know a communicator that the other does not. */
static __always_inline struct venue *venue_of(const struct rank *rank)
{
    const struct world *world = world_of(rank);
    __u64 team = rank->open.join.team.id;
    return venue_get(world->size == 2 ? world->id : team ? team : ~world->id);
}

static __always_inline __u32 members_of(const struct rank *rank)
{
    return rank->open.join.team.id ? rank->open.join.team.size : world_of(rank)->size;
}

static __always_inline struct meeting *meeting_at(struct venue *venue, __u32 generation)
{
    OPAQUE(generation);
    return &venue->meetings[generation % 4];
}

static __always_inline void meeting_join(struct rank *rank)
{
    struct venue *venue = members_of(rank) > 1 ? venue_of(rank) : NULL;
    if (!venue)
        return;
    rank->open.meets = true;
    rank->open.meeting = venue->generation;
    struct meeting *meeting = meeting_at(venue, rank->open.meeting);
    if (__sync_fetch_and_add(&meeting->arrivals, 1) + 1 == members_of(rank)) {
        meeting->last_rank = rank->rank;
        meeting->last_ns = rank->open.entered_ns;
    }
}

/* Notes the last arrival in rank->match. The call is blind unless probes saw every member come. */
VERIFIED_ONCE int meeting_leave(struct rank *rank)
{
    if (!rank)
        return 0;
    struct open_call *open = &rank->open;
    struct venue *venue = venue_of(rank);
    __u32 own = open->meeting, size = members_of(rank);
    open->blind = true;
    if (!venue)
        return 0;
    __u32 current = __sync_val_compare_and_swap(&venue->generation, own, own + 1);
    if (current == own)
        *meeting_at(venue, own + 2) = (struct meeting){0};
    const struct meeting *meeting = meeting_at(venue, own);
    __u64 last = meeting->last_ns, left = rank->match.left_ns;
    /* If the call went on long after the last arrival, the others may have met among themselves. */
    bool doubtful =
        !open->join.team.id && size > 2 && left - last > last - open->entered_ns + SLOWEST_START_NS;
    if (doubtful || current - own > 1 || meeting->arrivals != size)
        return 0;
    open->blind = false;
    note_arrival(&rank->match.needed, last < left || !left ? later(last, 1) : 1, meeting->last_rank,
                 open->join.part);
    if (size == world_of(rank)->size)
        rank->match.all_met_ns = last;
    return 0;
}

#endif
