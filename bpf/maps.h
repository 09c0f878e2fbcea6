/* Every map and global of the kernel programs. Sizes of 1 are set by the agent before loading. */
#ifndef APA_BPF_MAPS_H
#define APA_BPF_MAPS_H

#include "bpf/kernel.h"
#include "bpf/records.h"

struct control control;
struct call_spec calls[MAX_CALLS];
struct object_table objects[MAX_OBJECTS];
__u32 chunk_starts[MAX_CHUNKS];
struct world worlds[MAX_WORLDS];
__u64 counts[EVENT_COUNTS];

#define MAP(map_type, key_type, value_type, entries, flags)                                        \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_##map_type);                                                     \
        __type(key, key_type);                                                                     \
        __type(value, value_type);                                                                 \
        __uint(max_entries, entries);                                                              \
        __uint(map_flags, flags);                                                                  \
    }

#define LEVELS (1 << LEVEL_BITS)

/* Time at a site, of which `waited_ns` was found to be waiting. */
struct charge {
    __u64 ns, waited_ns;
};

struct interval {
    __u64 began_ns, ended_ns, sent_until_ns;
    __u64 credit_ns; /* by which it is ahead of its level */
    __u64 total_ns;
    struct charge tail; /* since it ended, too thin so far to extend it */
    struct charge unsent;
    __u32 earlier; /* how many the site has had at this level */
    __u32 noticed;
};

/* What one rank remembers of one call site. Losing it costs a little accuracy, but no sum. */
struct site {
    __u64 first_ns, last_seen_ns, last_boundary_ns;
    __u64 returned_ns, cost_mark_ns; /* at its last timed return */
    __u64 active_from_ns, active_until_ns;
    __u32 sightings, earlier_spells;
    struct interval intervals[LEVELS];
    __u32 calls, samples;
    __s32 partner;
    __u16 is_marker, came_round;
};

struct handle_key {
    __u64 value, serial;
};

struct seat_key {
    __u64 team, local;
};

/* One member of a team, with what it brought to the team's last two splits. */
struct seat {
    __s32 rank;
    struct offer {
        __u32 generation; /* + 1 */
        __s32 color, key;
    } offers[2];
};

struct meeting {
    __u64 last_ns;
    __u32 arrivals;
    __s32 last_rank;
};

/* Where a team's members meet. */
struct venue {
    __u32 generation, splits;
    struct meeting meetings[4];
};

struct counter_readings {
    struct bpf_perf_event_value values[MAX_COUNTERS];
    __u64 ns;
    __u32 serial;
};

MAP(TASK_STORAGE, int, struct member, 0, BPF_F_NO_PREALLOC) members SEC(".maps");
MAP(ARRAY, __u32, struct rank, 1, BPF_F_MMAPABLE) ranks SEC(".maps");
MAP(ARRAY, __u32, struct address_space, 1, BPF_F_MMAPABLE) spaces SEC(".maps");
MAP(HASH, struct rank_key, __u32, 1, 0) rank_slots SEC(".maps");
MAP(HASH, __u32, struct unwind_chunk, MAX_CHUNKS, BPF_F_NO_PREALLOC) chunks SEC(".maps");
MAP(LRU_HASH, struct site_key, struct site, 1, 0) sites SEC(".maps");
MAP(LRU_HASH, struct handle_key, struct handle, 1, 0) handles SEC(".maps");
MAP(LRU_HASH, struct seat_key, struct seat, 1, 0) seats SEC(".maps");
MAP(LRU_HASH, __u64, struct venue, 1, 0) venues SEC(".maps");
MAP(HASH, struct site_key, __u32, 1024, 0) dropped_measures SEC(".maps");
MAP(HASH, struct tally_key, struct tally_value, 1, 0) even_tallies SEC(".maps");
MAP(HASH, struct tally_key, struct tally_value, 1, 0) odd_tallies SEC(".maps");
MAP(HASH, struct walk_key, struct walk_digest, 256, BPF_F_NO_PREALLOC) walks SEC(".maps");
MAP(PERCPU_ARRAY, __u32, struct counter_readings, 1, 0) readings SEC(".maps");
MAP(PERF_EVENT_ARRAY, __u32, __u32, 1, 0) counters SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 16);
} notices SEC(".maps");

#endif
