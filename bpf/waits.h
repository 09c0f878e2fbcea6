/* Charges a wait to the late rank, and looks at what that rank did meanwhile. */
#ifndef APA_BPF_WAITS_H
#define APA_BPF_WAITS_H

#include "bpf/delays.h"

/* From the deed that ended the wait, back to the wait's start. */
static long examine_deed(__u32 age, struct rank_loop *loop)
{
    struct inquiry *inquiry = &loop->rank->inquiry;
    const struct deed *deed = deed_at(loop->other, age);
    struct place place = {deed->code, deed->call};
    __u64 entered = deed->entered_ns, from = later(entered, inquiry->from_ns);
    if (entered >= inquiry->to_ns) {
        inquiry->awaited = place;
        return 0;
    }
    __u64 ready = earlier(deed->ready_ns, inquiry->to_ns);
    if (ready > from && deed->culprit != loop->rank->rank) {
        inquiry->relayed_ns += ready - from;
        if (ready - from > inquiry->longest_ns) {
            inquiry->longest_ns = ready - from;
            inquiry->relayed_at = place;
        }
    }
    inquiry->earliest_ns = from;
    if (entered <= inquiry->from_ns) {
        /* The wait began while it was at work on another's request, which it then answered. */
        if (inquiry->has_answered && deed->peer == PEER_ANY &&
            same_place(&place, &inquiry->awaited)) {
            inquiry->served_ns = inquiry->to_ns - from;
            inquiry->was_asked = true;
        }
        return 1;
    }
    bool is_others = deed->peer != loop->rank->rank && deed->peer != PEER_UNKNOWN;
    if (is_others && deed->half != HALF_JOIN && same_place(&place, &inquiry->awaited))
        inquiry->served_ns = inquiry->to_ns - entered;
    inquiry->has_answered |= is_others && deed->half == HALF_SEND;
    inquiry->was_asked |= deed->half == HALF_RECEIVE;
    return 0;
}

/* How much of the wait the late rank spent waiting itself, or serving other ranks in turn. */
VERIFIED_ONCE int wait_examine(struct rank *rank, const struct arrival *late, __u32 dropped)
{
    if (!rank || !late)
        return 0;
    struct rank_loop loop = {rank, rank_of_peer(rank, late->rank)};
    struct inquiry *inquiry = &rank->inquiry;
    const struct place *site = &rank->open.place;
    __u32 index = WAIT_INDEX(late->part, late->rank);
    if (!loop.other)
        return 0;
    *inquiry = (struct inquiry){rank->open.ready_ns, late->ns, .earliest_ns = late->ns};
    if (world_of(rank)->size > 2)
        bpf_loop(PAST_DEEDS, examine_deed, &loop, 0);
    else
        inquiry->earliest_ns = inquiry->from_ns;
    __u64 examined = late->ns - inquiry->earliest_ns;
    tally_many(rank, TALLY_EXAMINED, site, index, dropped & MEASURE_PARTNER ? 0 : examined,
               dropped & MEASURE_CAUSES ? 0 : examined);
    if (inquiry->relayed_ns && !(dropped & MEASURE_CAUSES))
        tally_via(rank->rank, TALLY_RELAYED, site, &inquiry->relayed_at, index, 1,
                  inquiry->relayed_ns);
    if (dropped & MEASURE_PARTNER)
        return 0;
    if (inquiry->served_ns)
        tally_via(rank->rank, TALLY_SERVED, site, &inquiry->awaited, index,
                  inquiry->was_asked ? inquiry->served_ns : 0, inquiry->served_ns);
    if (late->part == LATE_SEND)
        rank->last_wait = (struct last_wait){*site, inquiry->earliest_ns, late->ns,
                                             rank->match.left_ns, late->rank};
    return 0;
}

/* Charges the open call's time up to an arrival as a wait, if that is long enough. */
static __always_inline bool wait_charge(struct rank *rank, const struct arrival *late)
{
    struct open_call *open = &rank->open;
    if (late->ns < open->ready_ns + control.min_wait_ns || late->rank == rank->rank ||
        late->rank < 0)
        return false;
    __u32 dropped = site_dropped(&open->place);
    tally(rank, TALLY_WAIT, &open->place, WAIT_INDEX(late->part, late->rank),
          late->ns - open->ready_ns);
    if (~dropped & (MEASURE_CAUSES | MEASURE_PARTNER) && all_calls_are_probed())
        wait_examine(rank, late, dropped);
    if (!(dropped & MEASURE_CAUSES))
        delay_explain(rank, late);
    note_in_step(rank, late->rank, late->ns);
    open->ready_ns = deed_at(rank, 0)->ready_ns = late->ns;
    deed_at(rank, 0)->culprit = late->rank;
    return true;
}

#endif
