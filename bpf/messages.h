/*
 * Matches the two sides of a message, to split waiting from transfer. Each side announces itself
 * in the other's inbox when it posts. Probes come and go, so no sequence number can be trusted:
 * the match is by order and by what is physically plausible, and it recovers after a missed call.
 */
#ifndef APA_BPF_MESSAGES_H
#define APA_BPF_MESSAGES_H

#include "bpf/unwind.h"

/* On one node, a message moves within this time plus a nanosecond a byte, ... */
#define SLOWEST_START_NS 50000
/* ... and no faster than this. */
#define FASTEST_BYTES_PER_NS 128

static __always_inline __u64 later(__u64 a, __u64 b)
{
    return a > b ? a : b;
}

/* If not, ranks exchange messages and fall into step without the kernel knowing. */
static __always_inline bool all_calls_are_probed(void)
{
    const struct probe_set *window = &control.sets[SET_WINDOW];
    return !control.has_hot_functions || (window->opened_ns && !window->tripped_ns);
}

static __always_inline struct message *inbox_at(struct rank *rank, __u64 position)
{
    OPAQUE(position);
    return &rank->inbox[position % INBOX_SIZE];
}

static __always_inline struct message *request_at(struct rank *rank, __u64 index)
{
    OPAQUE(index);
    return &rank->requests[index % MAX_REQUESTS];
}

VERIFIED_ONCE int message_announce(const struct rank *rank, const struct message *own)
{
    if (!rank || !own || own->peer < 0)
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
    __u64 bytes = match->want.half == HALF_SEND ? match->want.bytes : other->bytes;
    if (bytes == BYTES_UNKNOWN)
        bytes = 0;
    if (match->left_ns && posted + bytes / FASTEST_BYTES_PER_NS > match->left_ns)
        return 1;
    if (match->found)
        inbox_at(rank, match->found - 1)->posted_ns = 0;
    match->found = position % INBOX_SIZE + 1;
    return !match->left_ns ||
           match->left_ns - later(posted, rank->open.entered_ns) <= SLOWEST_START_NS + bytes;
}

/* Finds the other side of `own`, and notes it in rank->match if it is the latest so far. */
VERIFIED_ONCE int message_match(struct rank *rank, const struct message *own)
{
    if (!rank || !own || !own->half || own->peer == PEER_NOBODY)
        return 0;
    struct match *match = &rank->match;
    struct rank_loop loop = {rank};
    __u32 flags = flags_of(rank->open.place.call);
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
    if (!match->found) {
        /* A send can complete before its receive is posted; a receive cannot. */
        if (!rank->open.any && (own->half == HALF_RECEIVE || own->peer == PEER_UNKNOWN))
            rank->open.blind = true;
        return 0;
    }
    struct message *other = inbox_at(rank, match->found - 1);
    __u32 half = own->half == HALF_SEND ? HALF_RECEIVE : HALF_SEND;
    if (other->posted_ns > match->latest_ns[half]) {
        match->latest_ns[half] = other->posted_ns;
        match->latest_rank[half] = other->peer;
    }
    if (!(flags & CALL_PEEKS))
        other->posted_ns = 0;
    return 1;
}

/* ---- Requests, known by the address at which the program keeps them ---- */

static long drop_reused_request(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    const struct message *request = request_at(rank, index);
    /* A program that copies its requests away starts many at one address. */
    if (request->posted_ns < rank->in_step_ns ||
        (request->request == rank->match.want.request && request->posted_ns < rank->match.left_ns))
        rank->pending &= ~(1ULL << (index % MAX_REQUESTS));
    return 0;
}

VERIFIED_ONCE int request_start(struct rank *rank, const struct message *own)
{
    if (!rank || !own)
        return 0;
    struct rank_loop loop = {rank};
    rank->match.want = *own;
    bpf_loop(bit_length(rank->pending), drop_reused_request, &loop, 0);
    __u64 lowest_free = ~rank->pending & (rank->pending + 1);
    if (!lowest_free) {
        count_event(COUNT_LOST_REQUESTS);
        if (own->half == HALF_SEND)
            return 0;
        rank->lost_receives = true;
        rank->pending = 0;
        lowest_free = 1;
    }
    rank->pending |= lowest_free;
    *request_at(rank, bit_length(lowest_free) - 1) = *own;
    return 0;
}

static long select_request(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    struct match *match = &rank->match;
    const struct message *request = request_at(rank, index);
    __u64 bit = 1ULL << (index % MAX_REQUESTS);
    if (!(rank->pending & bit) || request->posted_ns < rank->in_step_ns ||
        !(request->half & match->halves) || request->request < match->from ||
        request->request >= match->to)
        return 0;
    rank->open.requests |= bit;
    match->count++;
    match->bytes += request->bytes == BYTES_UNKNOWN ? 1ULL << 56 : request->bytes;
    if (request->peer != PEER_NOBODY && match->want.half != HALF_RECEIVE)
        match->want = *request;
    return 0;
}

VERIFIED_ONCE int requests_scan(struct rank *rank, __u64 from, __u64 to, __u32 halves)
{
    if (!rank)
        return 0;
    struct rank_loop loop = {rank};
    rank->match.from = from;
    rank->match.to = to;
    rank->match.halves = halves;
    rank->match.want = (struct message){.peer = PEER_UNKNOWN};
    rank->match.count = rank->match.bytes = rank->open.requests = 0;
    bpf_loop(bit_length(rank->pending), select_request, &loop, 0);
    return (int)rank->match.count;
}

/*
 * Notes which requests the open call waits for, and sums them up in rank->match.want: one of them,
 * a receive if there is one, with their mean size.
 */
VERIFIED_ONCE int requests_select(struct rank *rank, __u64 address, __u64 count)
{
    if (!rank)
        return 0;
    struct match *match = &rank->match;
    const __u32 both = HALF_SEND | HALF_RECEIVE;
    __u64 end = address + count * rank->abi.handle_bytes;
    rank->open.any = flags_of(rank->open.place.call) & CALL_ANY;
    /*
     * The program, a growing vector or a Fortran binding may have moved the requests since they
     * were started. So a call with room for all that are open is taken to wait for them all.
     */
    if ((count == 1 || (__u64)requests_scan(rank, 0, ~0ULL, both) > count) &&
        !requests_scan(rank, address, end, both) && count == 1) {
        if (!requests_scan(rank, 0, ~0ULL, HALF_RECEIVE))
            requests_scan(rank, 0, ~0ULL, HALF_SEND);
        rank->open.any = rank->open.guessed = true;
    }
    rank->open.blind = !match->count || rank->lost_receives ||
                       (!all_calls_are_probed() && (match->count != count || rank->open.guessed));
    if (rank->open.blind || rank->open.guessed)
        match->want.half = 0;
    rank->lost_receives = false;
    match->want.bytes =
        match->count && match->bytes < 1ULL << 56 ? match->bytes / match->count : BYTES_UNKNOWN;
    return 0;
}

static long complete_request(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    __u64 bit = 1ULL << (index % MAX_REQUESTS);
    if (!(rank->open.requests & bit))
        return 0;
    if ((message_match(rank, request_at(rank, index)) || !rank->open.any) && !rank->open.guessed)
        rank->pending &= ~bit;
    return 0;
}

/* Matches all that the open call sent, received or waited for. `left` is 0 if it is not known. */
VERIFIED_ONCE int messages_complete(struct rank *rank, __u64 left)
{
    if (!rank)
        return 0;
    struct rank_loop loop = {rank};
    rank->match.left_ns = left;
    rank->match.latest_ns[HALF_SEND] = rank->match.latest_ns[HALF_RECEIVE] = 0;
    message_match(rank, &rank->open.receive);
    message_match(rank, &rank->open.send);
    bpf_loop(bit_length(rank->open.requests), complete_request, &loop, 0);
    /* Requests started before now, at a reused address, were completed unseen. */
    rank->match.left_ns = later(left, rank->open.entered_ns);
    return 0;
}

#endif
