/*
 * Matches the two sides of a message, to split waiting from transfer. Each side announces itself
 * in the other's inbox when it posts. Probes come and go, so no sequence number can be trusted:
 * the match is by order and by what is physically plausible, and it recovers after a missed call.
 */
#ifndef APA_BPF_MESSAGES_H
#define APA_BPF_MESSAGES_H

#include "bpf/deeds.h"

/* Work between two receives counts if it takes this share of the wait in the first. */
#define WORK_BETWEEN_ONE_IN 10

static __always_inline struct message *inbox_at(struct rank *rank, __u64 position)
{
    OPAQUE(position);
    return &rank->inbox[position % INBOX_SIZE];
}

VERIFIED_ONCE int message_announce(const struct rank *rank, const struct message *own)
{
    if (!rank || !own || own->peer < 0 || own->half == HALF_JOIN)
        return 0;
    struct rank *peer = rank_of_peer(rank, own->peer);
    if (!peer)
        return 0;
    struct message *entry = inbox_at(peer, __sync_fetch_and_add(&peer->inbox_head, 1));
    entry->posted_ns = 0;
    IN_ORDER();
    entry->peer = rank->rank;
    entry->tag = own->tag;
    entry->bytes = own->bytes;
    entry->half = own->half;
    IN_ORDER();
    entry->posted_ns = own->posted_ns;
    return 0;
}

static __always_inline bool halves_fit(const struct message *own, const struct message *other)
{
    return own->half != other->half && (own->peer == PEER_ANY || own->peer == other->peer) &&
           (own->tag == TAG_ANY || other->tag == TAG_ANY || own->tag == other->tag);
}

/* Takes the oldest announcement that fits, unless the call outlasted it and a later one fits. */
static long consider_announcement(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    struct match *match = &rank->match;
    __u64 position = match->from + index;
    struct message *other = inbox_at(rank, position);
    __u64 posted = other->posted_ns;
    if (posted < rank->in_step_ns) {
        /* The newest entry may be one that its sender is still writing. */
        if (position == rank->inbox_tail && position + 1 < match->to)
            rank->inbox_tail++;
        return 0;
    }
    if (!halves_fit(&match->want, other))
        return 0;
    __u64 bytes = known_bytes(match->want.half == HALF_SEND ? match->want.bytes : other->bytes);
    if (match->left_ns && posted + bytes / FASTEST_BYTES_PER_NS > match->left_ns)
        return 1;
    if (match->found)
        inbox_at(rank, match->found - 1)->posted_ns = 0;
    match->found = position % INBOX_SIZE + 1;
    return !outlasts(rank, posted, bytes);
}

/* A receive from any source announces itself to no one, so a sender looks for it. */
static long find_wildcard(__u32 age, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    const struct deed *deed = deed_at(loop->other, age);
    __u64 latest = rank->match.left_ns - known_bytes(rank->match.want.bytes) / FASTEST_BYTES_PER_NS;
    if (deed->peer != PEER_ANY || deed->half != HALF_RECEIVE || deed->entered_ns > latest ||
        calls[deed->call].flags & (CALL_COMPLETES | CALL_PEEKS))
        return 0;
    note_arrival(&rank->match.optional, deed->entered_ns, loop->other->rank, LATE_RECEIVE);
    return 1;
}

/*
 * The message `other` is received only now, though it was there while the rank waited for a later
 * one. Between different senders, that matters only if the rank works on each as it gets it.
 */
static __always_inline void note_overtaking(struct rank *rank, const struct message *own,
                                            const struct message *other)
{
    struct last_wait *wait = &rank->last_wait;
    __u64 from = later(other->posted_ns, wait->from_ns);
    if (from + control.min_wait_ns >= wait->until_ns)
        return;
    bool worked = (rank->open.entered_ns - wait->left_ns) * WORK_BETWEEN_ONE_IN >
                  wait->until_ns - wait->from_ns;
    if (!worked && (other->peer != wait->culprit || own->posted_ns < wait->left_ns))
        return;
    tally_via(rank->rank, TALLY_OVERTAKEN, &wait->place, &rank->open.place,
              WAIT_INDEX(LATE_SEND, wait->culprit), 1, wait->until_ns - from);
    wait->until_ns = from;
}

static __always_inline void search_inbox(struct rank *rank, const struct message *own)
{
    struct match *match = &rank->match;
    struct rank_loop loop = {rank};
    match->want = *own;
    match->found = 0;
    match->to = rank->inbox_head;
    if (match->to - rank->inbox_tail > INBOX_SIZE) {
        rank->inbox_tail = match->to - INBOX_SIZE;
        if (match->left_ns && own->half == HALF_RECEIVE && all_calls_are_probed() &&
            inbox_at(rank, rank->inbox_tail)->posted_ns >= rank->in_step_ns)
            count_event(COUNT_LOST_MESSAGES);
    }
    match->from = rank->inbox_tail;
    bpf_loop(match->to - match->from, consider_announcement, &loop, 0);
}

/* Finds the other side of `own`, and notes it in rank->match if it is the latest so far. */
VERIFIED_ONCE int message_match(struct rank *rank, const struct message *own)
{
    if (!rank || !own || !own->half || own->peer == PEER_NOBODY)
        return 0;
    struct match *match = &rank->match;
    bool sends = own->half == HALF_SEND;
    search_inbox(rank, own);
    if (!match->found) {
        /* A send can complete before its receive is posted; a receive cannot. */
        if (!rank->open.any && (!sends || own->peer == PEER_UNKNOWN))
            rank->open.blind = true;
        struct rank_loop loop = {rank, sends && outlasts(rank, 0, 0) ? rank_of_peer(rank, own->peer)
                                                                     : NULL};
        if (loop.other)
            bpf_loop(PAST_DEEDS, find_wildcard, &loop, 0);
        match->bytes += known_bytes(own->bytes);
        return 0;
    }
    struct message *other = inbox_at(rank, match->found - 1);
    match->bytes += known_bytes(sends ? own->bytes : other->bytes);
    note_arrival(sends ? &match->optional : &match->needed, other->posted_ns, other->peer,
                 sends ? LATE_RECEIVE : LATE_SEND);
    if (!sends)
        note_overtaking(rank, own, other);
    if (!(flags_of(rank->open.place.call) & CALL_PEEKS))
        other->posted_ns = 0;
    return 1;
}

#endif
