/* One probed MPI call, from its arguments at entry to its latency and its wait at return. */
#ifndef APA_BPF_CALLS_H
#define APA_BPF_CALLS_H

#include "bpf/delays.h"
#include "bpf/meetings.h"
#include "bpf/phases.h"

/* A site that comes round again only sooner than this is in a burst, as of set-up. */
#define SHORTEST_ROUND_NS 200000

static __always_inline struct probe_set *set_of(__u64 index)
{
    OPAQUE(index);
    return index < PROBE_SETS ? &control.sets[index] : &control.sets[0];
}

VERIFIED_ONCE int read_argument(const struct arguments *arguments, __u32 call, __u32 which,
                                __u64 *value)
{
    if (!arguments || !value || call >= MAX_CALLS || which >= ARGUMENTS)
        return false;
    __u8 position = calls[call].position[which];
    *value = argument_at(arguments, position);
    return position != 0;
}

static __always_inline __u64 argument(const struct rank *rank, const struct arguments *arguments,
                                      enum call_argument which, __u64 fallback)
{
    __u64 value = 0;
    return read_argument(arguments, rank->open.place.call, which, &value) ? value : fallback;
}

static __always_inline __u32 message_bytes(const struct rank *rank,
                                           const struct arguments *arguments)
{
    const struct abi *abi = &rank->abi;
    __s32 count = (__s32)argument(rank, arguments, ARG_COUNT, -1);
    __u64 type = argument(rank, arguments, ARG_TYPE, 0) & abi->handle_mask, size = 0;
    if (count < 0 || !type)
        return BYTES_UNKNOWN;
    if (abi->size_at) {
        if (!read_word(&size, type + abi->size_at) || size >> 32)
            return BYTES_UNKNOWN;
    } else if (abi->size_mask && (type & abi->size_mask) == abi->size_match) {
        size = type >> 8 & 0xff;
    } else {
        return BYTES_UNKNOWN;
    }
    size *= count;
    return size < BYTES_UNKNOWN ? size : BYTES_UNKNOWN - 1;
}

static __always_inline bool is_on_world(const struct rank *rank, const struct arguments *arguments)
{
    return rank->abi.handle_mask &&
           (argument(rank, arguments, ARG_COMM, 0) & rank->abi.handle_mask) == rank->abi.world;
}

/* In a world of two, whatever the communicator, only the other rank can make this one wait. */
static __always_inline __s32 world_rank(const struct rank *rank, bool on_world, __s32 peer)
{
    if (!rank->abi.handle_mask)
        return PEER_UNKNOWN;
    if (peer < 0)
        return peer == rank->abi.any_source ? PEER_ANY : PEER_NOBODY;
    if (on_world)
        return peer;
    return world_of(rank)->size == 2 ? 1 - rank->rank : PEER_UNKNOWN;
}

/* Posts one half of a message, and leaves it in rank->match.want. */
VERIFIED_ONCE int post_half(struct rank *rank, const struct arguments *arguments, __u32 half)
{
    if (!rank || !arguments)
        return 0;
    __u32 flags = flags_of(rank->open.place.call);
    bool second = half == HALF_RECEIVE && flags & CALL_SENDS;
    struct message *own = half == HALF_SEND ? &rank->open.send : &rank->open.receive;
    __s32 peer = (__s32)argument(rank, arguments, second ? ARG_SOURCE : ARG_PEER, 0);
    own->posted_ns = rank->open.entered_ns;
    own->peer = world_rank(rank, is_on_world(rank, arguments), peer);
    own->tag = (__s32)argument(rank, arguments, second ? ARG_SOURCE_TAG : ARG_TAG, TAG_ANY);
    own->bytes = message_bytes(rank, arguments);
    own->half = half;
    if (!(flags & CALL_PEEKS))
        message_announce(rank, own);
    rank->match.want = *own;
    if (flags & CALL_STARTS) {
        own->request = argument(rank, arguments, ARG_REQUESTS, 0);
        request_start(rank, own);
        own->half = 0;
    }
    return 0;
}

/* Does what the call's role asks for, and leaves its size and partner in rank->match.want. */
VERIFIED_ONCE int call_take_part(struct rank *rank, const struct arguments *arguments)
{
    if (!rank || !arguments)
        return 0;
    __u32 flags = flags_of(rank->open.place.call);
    if (flags & (CALL_SENDS | CALL_RECEIVES)) {
        if (flags & CALL_SENDS)
            post_half(rank, arguments, HALF_SEND);
        if (flags & CALL_RECEIVES)
            post_half(rank, arguments, HALF_RECEIVE);
    } else if (flags & CALL_COMPLETES) {
        requests_select(rank, argument(rank, arguments, ARG_REQUESTS, 0),
                        (__u32)argument(rank, arguments, ARG_REQUEST_COUNT, 1));
    } else {
        rank->match.want =
            (struct message){.peer = PEER_UNKNOWN, .bytes = message_bytes(rank, arguments)};
        if (flags & CALL_MEETS) {
            meeting_join(rank, is_on_world(rank, arguments), rank->open.entered_ns);
            rank->match.want.peer = rank->open.on_world ? PEER_WORLD : PEER_UNKNOWN;
        } else {
            rank->open.blind = true;
        }
    }
    return 0;
}

/* Charges the time from `*since` to `until` as a wait for `culprit`, if it is long enough. */
static __always_inline void charge_wait(struct rank *rank, enum tally_kind kind, __s32 culprit,
                                        __u64 *since, __u64 until)
{
    if (until < *since + control.min_wait_ns || culprit == rank->rank)
        return;
    tally(rank, kind, &rank->open.place, culprit, until - *since);
    delay_explain(rank, kind, culprit, until);
    *since = until;
}

VERIFIED_ONCE int call_match(struct rank *rank, __u64 left)
{
    if (!rank)
        return 0;
    struct open_call *open = &rank->open;
    const struct match *match = &rank->match;
    const struct meeting *meeting = open->joined ? meeting_leave(rank, left) : NULL;
    if (!open->joined)
        messages_complete(rank, left);
    if (!left)
        return 0;
    bool found = meeting || match->latest_ns[HALF_SEND] | match->latest_ns[HALF_RECEIVE];
    if (open->blind || (open->joined && !meeting) ||
        (!found && left - open->entered_ns > SLOWEST_START_NS)) {
        if (all_calls_are_probed())
            tally(rank, TALLY_MATCHED, &open->place, 1, left - open->entered_ns);
        return 0;
    }
    __u64 since = open->entered_ns;
    if (meeting) {
        __u64 last = meeting->last_ns;
        charge_wait(rank, TALLY_LATE_ARRIVAL, meeting->last_rank, &since, last < left ? last : 0);
        rank->met_ns = last;
    } else if (found) {
        charge_wait(rank, TALLY_LATE_SEND, match->latest_rank[HALF_SEND], &since,
                    match->latest_ns[HALF_SEND]);
        /* Where a receive held the call, its sends were most likely buffered long before. */
        if (since == open->entered_ns)
            charge_wait(rank, TALLY_LATE_RECEIVE, match->latest_rank[HALF_RECEIVE], &since,
                        match->latest_ns[HALF_RECEIVE]);
        if (since > open->entered_ns || match->latest_ns[HALF_SEND] + control.min_wait_ns >= since)
            note_in_step(rank,
                         match->latest_rank[since == match->latest_ns[HALF_RECEIVE] ? HALF_RECEIVE
                                                                                    : HALF_SEND],
                         since);
    }
    tally(rank, TALLY_MATCHED, &open->place, 0, left - open->entered_ns);
    return 0;
}

/* From one return to the next, less the probes' cost, is the loop as it runs without probes. */
static __always_inline void count_cycle(struct rank *rank, __u64 left)
{
    const struct open_call *open = &rank->open;
    struct site *site = site_find(rank->serial, &open->place);
    if (!site)
        return;
    if (site->returned_ns >= set_of(open->set)->opened_ns)
        tally_many(rank, TALLY_CYCLE, &open->place, 0, left - open->entered_ns,
                   without_probes(rank, left - site->returned_ns, site->cost_mark_ns));
    site->last_seen_ns = site->returned_ns = left;
    site->cost_mark_ns = rank->cost_ns[COST_PROBES];
}

/* Ends the open call. `left` is 0 where no probe saw it return: then samples alone time it. */
VERIFIED_ONCE int call_close(struct rank *rank, __u64 left)
{
    if (!rank || !rank->open.place.call)
        return 0;
    struct open_call *open = &rank->open;
    if (left) {
        __u64 ns = left - open->entered_ns;
        tally(rank, TALLY_LATENCY, &open->place, bit_length(ns), ns);
        if (ns >> SQUARE_SHIFT && ns < LONGEST_SQUARED_NS)
            tally_many(rank, TALLY_SQUARES, &open->place, 0, 0,
                       (ns >> SQUARE_SHIFT) * (ns >> SQUARE_SHIFT));
        if (open->sampled_ns)
            tally(rank, TALLY_SAMPLED_IN_TIMED, &open->place, 0, open->sampled_ns);
        phase_charge(rank, &open->place, left, ns, false);
        count_cycle(rank, left);
    } else if (open->sampled_ns) {
        phase_charge(rank, &open->place, rank->accounted_ns, open->sampled_ns, true);
    }
    if (!(flags_of(open->place.call) & CALL_STARTS))
        call_match(rank, left);
    open->place.call = CALL_NONE;
    return 0;
}

/* Counts the call that rank->open now describes. Its set of probes is there from `probed_since`. */
VERIFIED_ONCE int call_count(struct rank *rank, __u64 probed_since)
{
    if (!rank)
        return 0;
    const struct place *place = &rank->open.place;
    const struct message *message = &rank->match.want;
    __u64 now = rank->open.entered_ns;
    __u64 bytes = message->bytes == BYTES_UNKNOWN ? 0 : message->bytes;
    tally(rank, TALLY_SIZE, place, message->bytes == BYTES_UNKNOWN ? 0 : bit_length(bytes) + 1,
          bytes);
    if (message->half && message->peer != PEER_NOBODY)
        tally(rank, message->half == HALF_SEND ? TALLY_TO : TALLY_FROM, place,
              message->peer < 0 ? 0 : message->peer + 1, bytes);

    struct site *site = site_get(rank->serial, place);
    if (!site)
        return 0;
    /* With partners that vary, a tick cannot tell whom the site waits for. */
    if (!site->calls) {
        site->first_ns = now;
        site->partner = message->peer;
    } else if (site->partner != message->peer) {
        site->partner = PEER_UNKNOWN;
    }
    if (site->calls++ && !site->came_round && now - site->last_seen_ns >= SHORTEST_ROUND_NS) {
        site->came_round = true;
        notify(NOTICE_SITE_REPEATED, rank->serial, place->code, place->call);
    }
    if (site->last_seen_ns >= probed_since)
        tally(rank, TALLY_GAP, place, bit_length(now - site->last_seen_ns),
              now - site->last_seen_ns);
    if (same_place(place, &rank->marker))
        phase_pass_marker(rank, site, now, probed_since);
    else
        site->is_marker = false;
    site->last_boundary_ns = site->last_seen_ns;
    site->last_seen_ns = now;
    return 0;
}

#endif
