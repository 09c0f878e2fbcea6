/* Gives every moment of a rank a place: ticks while it runs, context switches while it does not. */
#ifndef APA_BPF_SAMPLER_H
#define APA_BPF_SAMPLER_H

#include "bpf/calls.h"
#include "bpf/counters.h"
#include "bpf/judge.h"

/* A place that was sampled this often gets a full call path. */
#define SNAPSHOT_AT_CALL_SAMPLE 6
#define SNAPSHOT_AT_CODE_SAMPLE 20

#define OFF_WALK_BURST 16 /* beyond these, one walk per tick period at context switches */
#define LONGEST_DEFERRAL_NS 150000000
#define LONG_PREEMPTION_NS 1000000
#define CROWDED_NS 100000000 /* for so long after a long preemption, more are expected */
#define SWITCH_COST_NS 60    /* the tracepoint and two lookups, which the clock below misses */

/* Charges `ns` of the rank's time, ending now, to a place. */
VERIFIED_ONCE int account(struct rank *rank, const struct place *place, __u32 state, __u64 now,
                          __u64 ns)
{
    if (!rank || !place)
        return 0;
    past_add(rank, place, state, now, ns);
    if (!place->call) {
        __u32 era = fine_bucket((now - ns / 2 - control.origin_ns) / ERA_UNIT_NS, ERA_BUCKET_BITS);
        tally(rank, TALLY_CODE, place, era << STATE_BITS | state, ns);
        return 0;
    }
    tally(rank, TALLY_SAMPLED, place, state, ns);
    rank->mpi_ns += ns;
    struct site *site = site_get(rank->serial, place);
    if (site && state <= CPU_KERNEL && !site->samples++)
        notify(NOTICE_SITE_SAMPLED, rank->serial, place->code, place->call);
    if (same_place(place, &rank->open.place)) {
        rank->open.sampled_ns += ns;
    } else {
        site_note_activity(rank, place, now, 0);
        intervals_charge(rank, place, now, ns, NOT_TIMED);
    }
    return 0;
}

/* Walks the stack, and squares the result with the call that a probe has opened. */
VERIFIED_ONCE int find_place(struct rank *rank)
{
    if (!rank)
        return 0;
    struct place *place = &rank->walk.place;
    const struct place *open = &rank->open.place;
    unwind(rank, false);
    if (!open->call)
        return 0;
    /* A library function can lose its own frame by a tail call. */
    if (place->call && (place->code == open->code || !place->code)) {
        place->code = open->code;
        place->call = open->call;
    } else if (place->complete) {
        call_abandon(rank);
    }
    return 0;
}

/* Stands in for the probes on MPI_Init and MPI_Finalize where they are missing. */
static __always_inline void follow_life(struct rank *rank, __u64 now)
{
    const struct place *place = &rank->walk.place;
    __u32 flags = flags_of(place->call);
    __u64 between_ticks = now - control.period_ns / 2;
    if (flags & CALL_ENDS)
        rank_end(rank, later(between_ticks, rank->began_ns));
    else if (flags & CALL_BEGINS)
        rank->initialising = true;
    else if (!rank->began_ns && place->complete && place->code &&
             (rank->initialising ? !place->call || place->call != CALL_OTHER
                                 : place->call && place->call != CALL_OTHER))
        rank_begin(rank, between_ticks);
}

/* Whether the kernel should copy this stack out. The walk is kept, to be checked against it. */
VERIFIED_ONCE int wants_snapshot(struct rank *rank)
{
    if (!rank || control.snapshots_left <= 0 || !rank->walk.place.complete)
        return false;
    const struct walk *walk = &rank->walk;
    if (control.snapshot_every) {
        if (rank->tick_count % control.snapshot_every)
            return false;
    } else {
        /* Counted for all ranks together, and for the user's own code by 512-byte block. */
        struct place region = {walk->place.code >> (walk->place.call ? 0 : 9), walk->place.call};
        struct site *seen = site_get(0, &region);
        if (!seen || seen->calls ||
            ++seen->samples < (region.call ? SNAPSHOT_AT_CALL_SAMPLE : SNAPSHOT_AT_CODE_SAMPLE))
            return false;
        seen->calls = 1;
    }
    struct walk_key key = {walk->leaf.ip, walk->leaf.sp};
    struct walk_digest digest = {
        {0}, walk->digest, walk->near_digest, walk->depth, walk->near_depth};
    digest.place.code = walk->place.code;
    digest.place.call = walk->place.call;
    if (bpf_map_update_elem(&walks, &key, &digest, BPF_NOEXIST))
        return false;
    __sync_fetch_and_add(&control.snapshots_left, -1);
    return true;
}

VERIFIED_ONCE int take_sample(struct rank *rank, __u32 state, __u64 now)
{
    if (!rank)
        return false;
    const struct place *place = &rank->walk.place;
    find_place(rank);
    follow_life(rank, now);
    if (!is_running(rank) || now < rank->accounted_ns || flags_of(place->call) & CALL_BEGINS)
        return false;
    /* A stack that cannot be walked yet makes no sample; the next one stands for its time. */
    if (!place->complete && control.tables_awaited &&
        now - rank->accounted_ns < LONGEST_DEFERRAL_NS)
        return false;
    count_event(COUNT_SAMPLES);
    if (place->complete && place->code)
        count_event(COUNT_UNWOUND);

    /* Weighed by the time since the last sample, so that the period is free to move. */
    __u64 ns = now - rank->accounted_ns;
    rank->accounted_ns = now;
    account(rank, place, state, now, ns);
    counters_sample(rank, now, !place->call);
    phase_tick(rank, now);

    bool odd = rank->tick_count++ & 1;
    judge_sample(rank, odd ? &rank->ticks[0] : &rank->ticks[1]);
    *(odd ? &rank->ticks[1] : &rank->ticks[0]) = (struct tick_record){now, ns, *place};
    if (!place->call)
        note_absence(rank, now);
    return wants_snapshot(rank);
}

/* Returns 1 to have the kernel write the registers and the stack to the perf ring. */
SEC("perf_event")
int on_tick(struct bpf_perf_event_data *tick)
{
    __u64 now = bpf_ktime_get_ns();
    struct task_struct *task = bpf_get_current_task_btf();
    struct rank *rank = rank_of_member(member_of(task));
    if (!rank || rank->ended_ns)
        return 0;
    if (!is_mpi_thread(rank, task)) {
        if (rank->began_ns)
            count_event(COUNT_OTHER_THREADS);
        return 0;
    }
    bool snapshot = false;
    if (rank_enter(rank)) {
        bool in_kernel = tick_was_in_kernel(tick);
        if (in_kernel)
            frame_of_task(&rank->walk.leaf, task);
        else
            frame_of_tick(&rank->walk.leaf, tick);
        snapshot = take_sample(rank, in_kernel ? CPU_KERNEL : CPU_USER, now);
    }
    rank->cost_ns[COST_TICKS] += bpf_ktime_get_ns() - now + control.interrupt_ns;
    rank_leave(rank);
    return snapshot;
}

/*
 * The stack can be read only on the way out, before the length of the absence is known. Under a
 * storm of switches most of them take the place of an earlier one, as a sample would.
 */
static __always_inline void switch_out(struct rank *rank, struct task_struct *task, bool preempted,
                                       __u64 now)
{
    rank->off_state = preempted || !task->__state ? CPU_PREEMPTED : CPU_BLOCKED;
    rank->yielded = !preempted && !task->__state && is_yielding(task);
    rank->off_since_ns = now;
    if (is_brief_preemption(rank))
        return;
    struct off_walk *last =
        rank->off_state == CPU_BLOCKED ? &rank->off_walks[0] : &rank->off_walks[1];
    if (last->due_ns < now + OFF_WALK_BURST * control.period_ns) {
        last->due_ns = later(last->due_ns, now) + control.period_ns;
        frame_of_task(&rank->walk.leaf, task);
        find_place(rank);
        last->place = rank->walk.place;
    }
    rank->off_place = rank->yielded && rank->open.place.call ? rank->open.place : last->place;
}

static __always_inline void switch_in(struct rank *rank, __u64 now)
{
    if (rank->off_since_ns <= rank->off_until_ns)
        return;
    __u64 ns = now - later(rank->off_since_ns, rank->began_ns);
    bool unplaced = is_brief_preemption(rank);
    if (rank->off_state == CPU_PREEMPTED && ns >= LONG_PREEMPTION_NS)
        rank->crowded_until_ns = now + CROWDED_NS;
    rank->off_until_ns = unplaced ? rank->off_since_ns : now;
    if (unplaced)
        return;
    rank->accounted_ns += ns;
    if (!(flags_of(rank->off_place.call) & (CALL_BEGINS | CALL_ENDS)))
        account(rank, &rank->off_place, rank->off_state, now, ns);
}

static __always_inline void watch_switch(struct task_struct *task, bool leaving, bool preempted)
{
    struct rank *rank = rank_of_member(member_of(task));
    if (!rank || !is_running(rank) || !is_mpi_thread(rank, task))
        return;
    __u64 now = bpf_ktime_get_ns();
    if (rank_enter(rank)) {
        if (leaving)
            switch_out(rank, task, preempted, now);
        else
            switch_in(rank, now);
    }
    /* A rank that gives its core away has nothing to do, so these switches cost the job nothing. */
    if (!rank->yielded)
        rank->cost_ns[COST_SWITCHES] += bpf_ktime_get_ns() - now + SWITCH_COST_NS;
    rank_leave(rank);
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
    watch_switch((void *)arguments[1], true, (bool)arguments[0]);
    watch_switch((void *)arguments[2], false, false);
    return 0;
}

#endif
