/*
 * Finds the last rank to arrive at a collective. No member leaves one before all have come, so the
 * first to leave ends its generation, and no sequence number is needed. All communicators other
 * than the world share a venue, where a meeting counts if every rank turns out to be in it.
 */
#ifndef APA_BPF_MEETINGS_H
#define APA_BPF_MEETINGS_H

#include "bpf/messages.h"

static __always_inline struct venue *venue_of(const struct rank *rank)
{
    return rank->open.on_world ? &world_of(rank)->on_world : &world_of(rank)->elsewhere;
}

static __always_inline struct meeting *meeting_at(struct venue *venue, __u32 generation)
{
    OPAQUE(generation);
    return &venue->meetings[generation % 4];
}

static __always_inline void meeting_join(struct rank *rank, bool on_world, __u64 now)
{
    rank->open.joined = true;
    rank->open.on_world = on_world;
    struct venue *venue = venue_of(rank);
    rank->open.meeting = venue->generation;
    struct meeting *meeting = meeting_at(venue, rank->open.meeting);
    if (__sync_fetch_and_add(&meeting->arrivals, 1) + 1 == world_of(rank)->size) {
        meeting->last_rank = rank->rank;
        meeting->last_ns = now;
    }
}

/* Returns the meeting that the rank leaves, or NULL if probes did not see every member arrive. */
static __always_inline const struct meeting *meeting_leave(struct rank *rank, __u64 left)
{
    struct venue *venue = venue_of(rank);
    __u32 own = rank->open.meeting, size = world_of(rank)->size;
    __u32 current = __sync_val_compare_and_swap(&venue->generation, own, own + 1);
    if (current == own)
        *meeting_at(venue, own + 2) = (struct meeting){0};
    const struct meeting *meeting = meeting_at(venue, own);
    /* If the call went on long after the last arrival, the others may have met among themselves. */
    __u64 last = meeting->last_ns;
    if (!rank->open.on_world && size > 2 &&
        left - last > last - rank->open.entered_ns + SLOWEST_START_NS)
        return NULL;
    return current - own <= 1 && meeting->arrivals == size ? meeting : NULL;
}

#endif
