/* Each rank's last probed calls. Others read them to learn when it arrived, and what held it up. */
#ifndef APA_BPF_DEEDS_H
#define APA_BPF_DEEDS_H

#include "bpf/sites.h"

/* On one node, a message moves within this time plus a nanosecond a byte, ... */
#define SLOWEST_START_NS 50000
/* ... and no faster than this. */
#define FASTEST_BYTES_PER_NS 128

static __always_inline __u64 known_bytes(__u32 bytes)
{
    return bytes == BYTES_UNKNOWN ? 0 : bytes;
}

/* Whether the open call went on for longer after `ready` than moving `bytes` can explain. */
static __always_inline bool outlasts(const struct rank *rank, __u64 ready, __u64 bytes)
{
    return rank->match.left_ns > later(ready, rank->open.entered_ns) + SLOWEST_START_NS + bytes;
}

/* The latest is 0. */
static __always_inline struct deed *deed_at(struct rank *rank, __u64 age)
{
    __u64 position = rank->deed_count - 1 - age;
    OPAQUE(position);
    return &rank->deeds[position % PAST_DEEDS];
}

/* Records the open call, whose message or collective is `what`. */
static __always_inline void deed_add(struct rank *rank, const struct message *what)
{
    const struct open_call *open = &rank->open;
    *deed_at(rank, -1) = (struct deed){
        open->place.code, open->entered_ns, open->entered_ns, ~0ULL,      what->team.id,
        what->peer,       PEER_UNKNOWN,     open->place.call, what->half, what->part};
    IN_ORDER();
    rank->deed_count++;
}

static __always_inline void note_arrival(struct arrival *latest, __u64 ns, __s32 rank, __u32 part)
{
    if (ns > latest->ns)
        *latest = (struct arrival){ns, rank, part};
}

/* For how long the other rank was busy outside MPI, or waiting itself, just before a deed. */
static __always_inline __u64 absence_before(struct rank *other, __u64 age)
{
    const struct deed *before = deed_at(other, age + 1);
    __u64 entered = deed_at(other, age)->entered_ns;
    if (age + 1 >= PAST_DEEDS || before->left_ns > entered)
        return 0;
    return entered - before->left_ns + before->ready_ns - before->entered_ns;
}

static long find_release(__u32 age, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    const struct message *want = &rank->match.want;
    const struct deed *deed = deed_at(loop->other, age);
    __u64 entered = deed->entered_ns, since = rank->inquiry.from_ns;
    /* After a long absence a rank is slow, with cold caches. */
    if (entered <= since || outlasts(rank, entered, rank->match.bytes + (entered - since) / 16))
        return 1;
    if (entered <= rank->match.left_ns &&
        (want->peer == loop->other->rank || deed->team == want->team.id) &&
        2 * absence_before(loop->other, age) >= entered - since)
        rank->inquiry.found_ns = entered;
    return 0;
}

/*
 * The open call had all that it is known to need at `since`, and yet went on. If it ended just
 * after `peer` came back into MPI, then that is what it waited for: a lock, a buffer or progress.
 */
VERIFIED_ONCE int note_release(struct rank *rank, __s32 peer, __u64 since, __u32 part)
{
    if (!rank || peer == rank->rank || !outlasts(rank, since, rank->match.bytes))
        return 0;
    struct rank_loop loop = {rank, rank_of_peer(rank, peer)};
    if (!loop.other)
        return 0;
    rank->inquiry.from_ns = later(since, rank->open.entered_ns);
    rank->inquiry.found_ns = 0;
    bpf_loop(PAST_DEEDS, find_release, &loop, 0);
    note_arrival(&rank->match.optional, rank->inquiry.found_ns, peer, part);
    return 0;
}

#endif
