/* One probed MPI call, from its arguments at entry to its latency and its wait at return. */
#ifndef APA_BPF_CALLS_H
#define APA_BPF_CALLS_H

#include "bpf/intervals.h"
#include "bpf/meetings.h"
#include "bpf/phases.h"
#include "bpf/requests.h"
#include "bpf/unwind.h"
#include "bpf/waits.h"

/* A site that comes round again only sooner than this is in a burst, as of set-up. */
#define SHORTEST_ROUND_NS 200000

/* Posts the call's part in a message or a collective, and leaves it in rank->match.want. */
VERIFIED_ONCE int post_half(struct rank *rank, __u32 half)
{
    if (!rank)
        return 0;
    struct open_call *open = &rank->open;
    __u32 flags = flags_of(open->place.call);
    struct message *own = half == HALF_SEND      ? &open->send
                          : half == HALF_RECEIVE ? &open->receive
                                                 : &open->join;
    message_read(rank, half, own);
    own->posted_ns = open->entered_ns;
    if (!(flags & CALL_PEEKS))
        message_announce(rank, own);
    rank->match.want = *own;
    if (flags & CALL_STARTS) {
        own->request = argument(rank, ARG_REQUESTS, 0);
        request_start(rank, own);
        own->half = 0;
    }
    return 0;
}

/* Does what the call's role asks for, and leaves its size and partner in rank->match.want. */
VERIFIED_ONCE int call_take_part(struct rank *rank)
{
    if (!rank)
        return 0;
    __u32 flags = flags_of(rank->open.place.call);
    rank->match.want = (struct message){.peer = PEER_UNKNOWN, .bytes = BYTES_UNKNOWN};
    if (flags & CALL_SENDS)
        post_half(rank, HALF_SEND);
    if (flags & CALL_RECEIVES)
        post_half(rank, HALF_RECEIVE);
    if (flags & CALL_JOINS)
        post_half(rank, HALF_JOIN);
    if (flags & CALL_MEETS)
        meeting_join(rank);
    if (flags & CALL_RESTARTS)
        requests_restart(rank);
    if (flags & CALL_COMPLETES)
        requests_select(rank, argument(rank, ARG_REQUESTS, 0),
                        (__u32)argument(rank, ARG_REQUEST_COUNT, 1));
    deed_add(rank, &rank->match.want);
    /* Waiting for a collective is no second entry into it. */
    if (flags & CALL_COMPLETES && rank->match.want.half == HALF_JOIN)
        deed_at(rank, 0)->half = 0;
    return 0;
}

/* Finds the other sides of all that the open call took part in. `left` is 0 if it is not known. */
VERIFIED_ONCE int call_match(struct rank *rank, __u64 left)
{
    if (!rank)
        return 0;
    struct open_call *open = &rank->open;
    struct match *match = &rank->match;
    match->left_ns = left;
    match->needed.ns = match->optional.ns = match->bytes = match->was_quick = match->all_met_ns = 0;
    if (open->meets)
        return meeting_leave(rank);
    message_match(rank, &open->receive);
    message_match(rank, &open->send);
    requests_complete(rank);
    /* The other side has been posted, but its rank must call MPI again to move the data. */
    const struct arrival *last =
        match->needed.ns >= match->optional.ns ? &match->needed : &match->optional;
    if (last->ns && match->bytes && !open->any && !open->blind) {
        match->want.peer = last->rank;
        note_release(rank, last->rank, last->ns, last->part);
    }
    if (open->join.half && !(open->any && last->ns))
        collective_match(rank, &open->join);
    return 0;
}

/* Splits the open call, which returned at rank->match.left_ns, into waiting and transfer. */
static __always_inline void call_split(struct rank *rank)
{
    const struct open_call *open = &rank->open;
    const struct match *match = &rank->match;
    __u64 ns = match->left_ns - open->entered_ns;
    bool found = match->needed.ns | match->optional.ns | match->was_quick;
    if (open->blind || (!found && ns > SLOWEST_START_NS)) {
        if (all_calls_are_probed())
            tally(rank, TALLY_MATCHED, &open->place, 1, ns);
        return;
    }
    /* Where a receive held the call, its sends were most likely buffered long before. */
    if (!wait_charge(rank, &match->needed) || match->optional.part != LATE_RECEIVE)
        wait_charge(rank, &match->optional);
    tally(rank, TALLY_MATCHED, &open->place, 0, ns);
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

/* A rank that came no later than its partner leaves in step with it, timed or not. */
static __always_inline void note_step(struct rank *rank)
{
    const struct match *match = &rank->match;
    __u64 entered = rank->open.entered_ns;
    if (rank->open.blind)
        return;
    if (match->all_met_ns)
        rank->met_ns = match->all_met_ns;
    else if (match->needed.ns + control.min_wait_ns >= entered)
        note_in_step(rank, match->needed.rank, later(match->needed.ns, rank->open.ready_ns));
}

static __always_inline void call_end(struct rank *rank, __u64 left)
{
    deed_at(rank, 0)->left_ns = left;
    if (!(flags_of(rank->open.place.call) & CALL_STARTS)) {
        note_step(rank);
        /* Requests started before now, at a reused address, were completed unseen. */
        rank->match.left_ns = later(rank->match.left_ns, rank->open.entered_ns);
    }
    rank->open.place.call = CALL_NONE;
}

/* Ends the open call, whose return no probe saw. Samples alone time it. */
VERIFIED_ONCE int call_abandon(struct rank *rank)
{
    if (!rank || !rank->open.place.call)
        return 0;
    const struct open_call *open = &rank->open;
    if (!(flags_of(open->place.call) & CALL_STARTS))
        call_match(rank, 0);
    if (open->sampled_ns)
        intervals_charge(rank, &open->place, rank->accounted_ns, open->sampled_ns, NOT_TIMED);
    call_end(rank, open->entered_ns + open->sampled_ns);
    return 0;
}

/* Ends the open call, which a probe has seen return. */
VERIFIED_ONCE int call_close(struct rank *rank, __u64 left)
{
    if (!rank || !rank->open.place.call)
        return 0;
    const struct open_call *open = &rank->open;
    __u64 ns = left - open->entered_ns;
    tally(rank, TALLY_LATENCY, &open->place, bit_length(ns), ns);
    if (ns >> SQUARE_SHIFT && ns < LONGEST_SQUARED_NS)
        tally_many(rank, TALLY_SQUARES, &open->place, 0, 0,
                   (ns >> SQUARE_SHIFT) * (ns >> SQUARE_SHIFT));
    if (open->sampled_ns)
        tally(rank, TALLY_SAMPLED_IN_TIMED, &open->place, 0, open->sampled_ns);
    count_cycle(rank, left);
    if (!(flags_of(open->place.call) & CALL_STARTS)) {
        call_match(rank, left);
        call_split(rank);
    }
    intervals_charge(rank, &open->place, left, ns, open->ready_ns - open->entered_ns);
    call_end(rank, left);
    return 0;
}

/* Whether the call gives, takes or neither, and whom a tick must look at to see if it waits. */
static __always_inline __u32 direction_of(const struct rank *rank, __s32 *partner)
{
    const struct message *own = &rank->match.want;
    *partner = own->peer;
    if (own->half != HALF_JOIN)
        return own->half;
    bool gives = only_gives(rank, own);
    if (gives || own->loose || own->part == LATE_PREFIX)
        *partner = PEER_UNKNOWN;
    else if (own->part != LATE_ROOT)
        *partner = own->team.size == world_of(rank)->size ? PEER_WORLD : PEER_UNKNOWN;
    if (!own->team.id || (!is_rooted(own) && own->part != LATE_PREFIX))
        return 0;
    return gives ? HALF_SEND : HALF_RECEIVE;
}

/* Counts the call that rank->open now describes. Its set of probes is there from `probed_since`. */
VERIFIED_ONCE int call_count(struct rank *rank, __u64 probed_since)
{
    if (!rank)
        return 0;
    const struct place *place = &rank->open.place;
    const struct message *message = &rank->match.want;
    __u64 now = rank->open.entered_ns;
    __u64 bytes = known_bytes(message->bytes);
    __s32 partner = PEER_UNKNOWN;
    __u32 direction = direction_of(rank, &partner);
    tally(rank, TALLY_SIZE, place, message->bytes == BYTES_UNKNOWN ? 0 : bit_length(bytes) + 1,
          bytes);
    if (direction && partner != PEER_NOBODY)
        tally(rank, direction == HALF_SEND ? TALLY_TO : TALLY_FROM, place,
              partner < 0 ? 0 : partner + 1, bytes);

    struct site *site = site_get(rank->serial, place);
    if (!site)
        return 0;
    /* With partners that vary, a tick cannot tell whom the site waits for. */
    if (!site->calls) {
        site->first_ns = now;
        site->partner = partner;
    } else if (site->partner != partner) {
        site->partner = PEER_UNKNOWN;
    }
    if (site->calls++ && !site->came_round && now - site->last_seen_ns >= SHORTEST_ROUND_NS) {
        site->came_round = true;
        notify(NOTICE_SITE_REPEATED, rank->serial, place->code, place->call);
    }
    site_note_activity(rank, place, now, 1);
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
