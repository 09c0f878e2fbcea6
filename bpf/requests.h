/* A rank's open requests, known by the address at which the program keeps them. */
#ifndef APA_BPF_REQUESTS_H
#define APA_BPF_REQUESTS_H

#include "bpf/collectives.h"
#include "bpf/messages.h"

static __always_inline struct message *request_at(struct rank *rank, __u64 index)
{
    OPAQUE(index);
    return &rank->requests[index % MAX_REQUESTS];
}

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
    if (own->half == HALF_RECEIVE || !rank->pending)
        rank->awaited = own->half == HALF_JOIN ? PEER_UNKNOWN : own->peer;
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
    const __u32 any = HALF_SEND | HALF_RECEIVE | HALF_JOIN;
    __u64 end = address + count * rank->abi.handle_bytes;
    rank->open.any = flags_of(rank->open.place.call) & CALL_ANY;
    /*
     * The program, a growing vector or a Fortran binding may have moved the requests since they
     * were started. So a call with room for all that are open is taken to wait for them all.
     */
    if ((count == 1 || (__u64)requests_scan(rank, 0, ~0ULL, any) > count) &&
        !requests_scan(rank, address, end, any) && count == 1) {
        if (!requests_scan(rank, 0, ~0ULL, HALF_RECEIVE | HALF_JOIN))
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

static long restart_request(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    struct message *own = &rank->open.send;
    __u64 address = argument(rank, ARG_REQUESTS, 0) + (__u64)index * rank->abi.handle_bytes;
    const struct handle *handle =
        handle_find(rank, handle_at(rank, address), MAKES_REQUEST, MAKES_REQUEST);
    if (!handle) {
        rank->lost_receives = true;
        return 0;
    }
    *own = handle->is;
    own->posted_ns = rank->open.entered_ns;
    own->request = address;
    message_announce(rank, own);
    request_start(rank, own);
    own->half = 0;
    return 0;
}

/* Starts the persistent requests that the open call names. */
static __always_inline void requests_restart(struct rank *rank)
{
    struct rank_loop loop = {rank};
    __u32 count = argument(rank, ARG_REQUEST_COUNT, 1);
    bpf_loop(earlier(count, MAX_REQUESTS + 1), restart_request, &loop, 0);
}

static long complete_request(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    __u64 bit = 1ULL << (index % MAX_REQUESTS);
    const struct message *request = request_at(rank, index);
    if (!(rank->open.requests & bit))
        return 0;
    bool matched = false;
    if (request->half != HALF_JOIN)
        matched = message_match(rank, request);
    else if (request->posted_ns > rank->open.join.posted_ns)
        rank->open.join = *request;
    if ((matched || !rank->open.any) && !rank->open.guessed)
        rank->pending &= ~bit;
    return 0;
}

/* Matches the messages that the open call waited for. The last collective goes to open.join. */
static __always_inline void requests_complete(struct rank *rank)
{
    struct rank_loop loop = {rank};
    bpf_loop(bit_length(rank->open.requests), complete_request, &loop, 0);
}

#endif
