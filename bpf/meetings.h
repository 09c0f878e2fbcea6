/*
 * Finds the last rank to arrive at a collective. No member leaves one before all have come, so the
 * first to leave ends its generation, and no sequence number is needed.
 */
#ifndef APA_BPF_MEETINGS_H
#define APA_BPF_MEETINGS_H

#include "bpf/ranks.h"

static __always_inline struct meeting *meeting_at(struct world *world, __u32 generation)
{
    OPAQUE(generation);
    return &world->meetings[generation % 4];
}

static __always_inline void meeting_join(struct rank *rank, __u64 now)
{
    struct world *world = world_of(rank);
    rank->open.meeting = world->generation;
    rank->open.joined = true;
    struct meeting *meeting = meeting_at(world, rank->open.meeting);
    if (__sync_fetch_and_add(&meeting->arrivals, 1) + 1 == world->size) {
        meeting->last_rank = rank->rank;
        meeting->last_ns = now;
    }
}

/* Returns the meeting that the rank leaves, or NULL if probes did not see every member arrive. */
static __always_inline const struct meeting *meeting_leave(struct rank *rank)
{
    struct world *world = world_of(rank);
    __u32 own = rank->open.meeting;
    __u32 current = __sync_val_compare_and_swap(&world->generation, own, own + 1);
    if (current == own)
        *meeting_at(world, own + 2) = (struct meeting){0};
    const struct meeting *meeting = meeting_at(world, own);
    return current - own <= 1 && meeting->arrivals == world->size ? meeting : NULL;
}

#endif
