/* Which tasks belong to the job, and the life of a rank from MPI_Init to its end. */
#ifndef APA_BPF_RANKS_H
#define APA_BPF_RANKS_H

#include "bpf/tally.h"

/* What bpf_loop() hands to a function: the rank at work, and one that it looks into. */
struct rank_loop {
    struct rank *rank, *other;
};

static __always_inline struct member *member_of(struct task_struct *task)
{
    return bpf_task_storage_get(&members, task->group_leader, NULL, 0);
}

static __always_inline struct rank *rank_of_member(const struct member *member)
{
    if (!member || !member->slot)
        return NULL;
    __u32 slot = member->slot - 1;
    return bpf_map_lookup_elem(&ranks, &slot);
}

static __always_inline struct rank *rank_of_peer(const struct rank *rank, __s32 peer)
{
    struct rank_key key = {rank->world, peer};
    __u32 *slot = bpf_map_lookup_elem(&rank_slots, &key);
    return slot ? bpf_map_lookup_elem(&ranks, slot) : NULL;
}

static __always_inline struct world *world_of(const struct rank *rank)
{
    __u32 index = rank->world;
    OPAQUE(index);
    return &worlds[index % MAX_WORLDS];
}

static __always_inline struct probe_set *set_of(__u64 index)
{
    OPAQUE(index);
    return index < PROBE_SETS ? &control.sets[index] : &control.sets[0];
}

/* If not, ranks exchange messages and fall into step without the kernel knowing. */
static __always_inline bool all_calls_are_probed(void)
{
    const struct probe_set *window = &control.sets[SET_WINDOW];
    return !control.has_hot_functions || (window->opened_ns && !window->tripped_ns);
}

static __always_inline __u32 flags_of(__u8 call)
{
    return calls[call].flags;
}

static __always_inline bool is_mpi_thread(const struct rank *rank, const struct task_struct *task)
{
    return task->pid == (rank->thread ? (int)rank->thread : task->tgid);
}

static __always_inline bool is_running(const struct rank *rank)
{
    return rank->began_ns && !rank->ended_ns;
}

/* On a core of its own a rank is preempted only briefly. That time goes to its next sample. */
static __always_inline bool is_brief_preemption(const struct rank *rank)
{
    return rank->off_state == CPU_PREEMPTED && rank->off_since_ns > rank->crowded_until_ns;
}

/*
 * A tick can interrupt a probe of the same rank. The first program owns the rank's state, and the
 * agent sees from `busy` when no program can still hold a tally of the epoch that it has closed.
 * Every rank_enter() needs its rank_leave(), whatever it returns.
 */
static __always_inline bool rank_enter(struct rank *rank)
{
    return __sync_fetch_and_add(&rank->busy, 1) == 0;
}

static __always_inline void rank_leave(struct rank *rank)
{
    __sync_fetch_and_add(&rank->busy, -1);
}

static __always_inline void rank_begin(struct rank *rank, __u64 when)
{
    rank->began_ns = rank->accounted_ns = rank->phase_began_ns = when;
    rank->initialising = 0;
    rank->awaited = PEER_UNKNOWN;
    notify(NOTICE_BEGAN, rank->serial, 0, 0);
}

static __always_inline void rank_end(struct rank *rank, __u64 when)
{
    if (is_running(rank))
        rank->ended_ns = when;
}

static __always_inline void suspect_new_code(void)
{
    if (!control.deaf_to_mappings)
        return;
    control.deaf_to_mappings = false;
    notify(NOTICE_NEW_CODE, 0, 0, 0);
}

static __always_inline void process_gone(struct task_struct *task)
{
    struct member *member = member_of(task);
    struct rank *rank = rank_of_member(member);
    if (!member || !rank || !is_mpi_thread(rank, task))
        return;
    rank_end(rank, bpf_ktime_get_ns());
    member->slot = 0;
    notify(NOTICE_GONE, rank->serial, 0, 0);
}

SEC("tp_btf/sched_process_fork")
int on_fork(__u64 *arguments)
{
    struct task_struct *parent = (void *)arguments[0];
    struct task_struct *child = (void *)arguments[1];
    struct member *member = member_of(parent);
    if (!member || child->pid != child->tgid)
        return 0;
    /* The child inherits the breakpoints and traps on them unseen, unless it is about to exec. */
    const struct rank *rank = rank_of_member(member);
    if (rank && is_running(rank) && child->mm != parent->mm)
        notify(NOTICE_FORKED, rank->serial, 0, 0);
    if (!bpf_task_storage_get(&members, child, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE))
        count_event(COUNT_LOST_PROCESSES);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *arguments)
{
    if (member_of((void *)arguments[0]))
        suspect_new_code();
    process_gone((void *)arguments[0]);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(__u64 *arguments)
{
    process_gone((void *)arguments[0]);
    return 0;
}

#endif
