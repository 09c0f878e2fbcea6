/* The program behind every uprobe, and the meter that trips a set of probes when it runs hot. */
#ifndef APA_BPF_PROBES_H
#define APA_BPF_PROBES_H

#include "bpf/calls.h"
#include "bpf/constructors.h"

/* How far the probe that times a call's return may lie behind it. */
#define RETURN_PROBE_REACH 128

/* Where the call came from: its return address, or the user's code above a binding or a tool. */
static __always_inline bool find_caller(struct rank *rank, __u8 call)
{
    struct place *place = &rank->walk.place;
    *place = (struct place){.code = code_at(rank, rank->walk.leaf.ip - 1), .call = call};
    if (place->code && site_find(rank->serial, place))
        return true;
    unwind(rank, true);
    /* Under another MPI call, this one is the library's own business. */
    if (!place->code || (place->call && place->call != call && place->call != CALL_OTHER))
        return false;
    if (place->call == CALL_OTHER && rank->open.place.call)
        return false;
    place->call = call;
    return true;
}

VERIFIED_ONCE int probe_entry(struct rank *rank, __u64 bits, __u64 now)
{
    if (!rank)
        return 0;
    const union probe_cookie cookie = {bits};
    struct open_call *open = &rank->open;
    struct place *place = &rank->walk.place;
    __u64 probed_since = set_of(cookie.set)->opened_ns;
    bool at_site = cookie.kind == PROBE_SITE;
    if (at_site)
        *place = (struct place){CODE(cookie.site_object, cookie.site_offset), cookie.call};
    else if (!find_caller(rank, cookie.call))
        return 0;
    if (!at_site && open->at_site && same_place(&open->place, place))
        return 0; /* the probe on its site has just opened this very call */

    /* One instruction can end a call and start the next, and its probes run in any order. */
    bool adjacent = at_site && place->code - open->place.code - 1 < RETURN_PROBE_REACH &&
                    open->entered_ns >= set_of(open->set)->opened_ns;
    if (adjacent)
        call_close(rank, now);
    else
        call_abandon(rank);
    if (rank->in_step_ns <= control.probes_changed_ns)
        rank->in_step_ns = now;
    *open = (struct open_call){*place, now, now, .set = cookie.set, .at_site = at_site};
    call_take_part(rank);
    call_count(rank, probed_since);
    return 0;
}

static __always_inline void probe_measure(struct rank *rank, struct pt_regs *regs,
                                          union probe_cookie cookie, __u64 now)
{
    const struct open_call *open = &rank->open;
    code_t site = CODE(cookie.site_object, cookie.site_offset);
    if (cookie.kind == PROBE_PHASE) {
        phase_pass_function(rank, site, now);
    } else if (cookie.kind == PROBE_RETURN || cookie.kind == PROBE_MADE) {
        if (cookie.kind == PROBE_MADE)
            construction_finish(rank, cookie.call);
        if (cookie.kind == PROBE_MADE ? open->place.call != cookie.call : open->place.code != site)
            return;
        if (open->entered_ns >= set_of(open->set)->opened_ns)
            call_close(rank, now);
        else
            call_abandon(rank);
    } else {
        arguments_of(&rank->arguments, regs, cookie.call, cookie.kind == PROBE_FUNCTION);
        if (cookie.kind == PROBE_FUNCTION) {
            frame_of_caller(&rank->walk.leaf, regs);
            construction_begin(rank, now);
        }
        if (!(flags_of(cookie.call) & CALL_LOCAL))
            probe_entry(rank, cookie.bits, now);
        if (flags_of(cookie.call) & CALL_ENDS)
            rank_end(rank, now);
    }
}

/* A leaky bucket: each hit pushes the moment by which the rank has earned its cost back. */
VERIFIED_ONCE int probe_meter(struct rank *rank, __u64 bits, __u64 hit_ns)
{
    const union probe_cookie cookie = {bits};
    __u64 index = cookie.set;
    OPAQUE(index);
    if (!rank || index >= PROBE_SETS)
        return 0;
    struct probe_set *set = &control.sets[index];
    __u64 now = bpf_ktime_get_ns();
    __u64 cost = now - hit_ns + (cookie.stepped ? control.step_ns : control.trap_ns);
    rank->cost_ns[COST_PROBES] += cost;
    if (index == SET_STEADY)
        rank->steady_cost_ns += cost;
    if (set->tripped_ns || cookie.generation != set->generation)
        return 0;
    __u64 recent = rank->hit_count[index]++;
    OPAQUE(recent);
    rank->recent_hits[index][recent % RECENT_HITS] = bits;
    rank->repaid_ns[index] = later(rank->repaid_ns[index], now) + cost * set->patience;
    if (rank->repaid_ns[index] - now > set->burst_ns * set->patience) {
        set->tripped_ns = now;
        notify(NOTICE_TRIPPED, rank->serial, 0, index);
    }
    return 0;
}

/* Only a probe on a whole file fires in a process that is no rank. It must go at once. */
static __always_inline void probe_outsider(union probe_cookie cookie, bool member, __u64 now)
{
    struct probe_set *set = set_of(cookie.set);
    if (set->tripped_ns || (member && cookie.set != SET_STEADY && cookie.set != SET_WINDOW))
        return;
    set->tripped_ns = now;
    notify(member ? NOTICE_FORKED : NOTICE_OUTSIDER, 0, 0, cookie.set);
}

SEC("uprobe")
int on_probe(struct pt_regs *regs)
{
    __u64 now = bpf_ktime_get_ns();
    const union probe_cookie cookie = {bpf_get_attach_cookie(regs)};
    if (cookie.kind == PROBE_CALIBRATION)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    const struct member *member = member_of(task);
    struct rank *rank = rank_of_member(member);
    if (!rank) {
        probe_outsider(cookie, member != NULL, now);
        return 0;
    }
    const struct probe_set *set = set_of(cookie.set);
    bool current = cookie.generation == set->generation && !set->tripped_ns;
    bool first = rank_enter(rank);
    if (cookie.kind == PROBE_BEGUN) {
        rank->thread = task->pid;
        rank_begin(rank, now);
    } else if (current && now >= set->opened_ns && !rank->ended_ns) {
        if (!rank->began_ns && !rank->initialising && cookie.kind <= PROBE_SITE)
            rank_begin(rank, now);
        if (first && rank->began_ns && is_mpi_thread(rank, task))
            probe_measure(rank, regs, cookie, now);
        else if (calls[cookie.call].position[ARG_FREED])
            rank->handles_since_ns = now;
    }
    probe_meter(rank, cookie.bits, now);
    rank_leave(rank);
    return 0;
}

#endif
