/* The ways out of the kernel: sums that the agent collects, and notices that wake it. */
#ifndef APA_BPF_TALLY_H
#define APA_BPF_TALLY_H

#include "bpf/maps.h"

static __always_inline void count_event(enum event_count event)
{
    __sync_fetch_and_add(&counts[event], 1);
}

VERIFIED_ONCE int tally_add(const struct tally_key *key, __u64 count, __u64 sum)
{
    if (!key)
        return 0;
    struct tally_value first = {count, sum};
    void *map = control.epoch & 1 ? (void *)&odd_tallies : (void *)&even_tallies;
    struct tally_value *value = bpf_map_lookup_elem(map, key);
    if (value) {
        __sync_fetch_and_add(&value->count, count);
        __sync_fetch_and_add(&value->sum, sum);
    } else if (bpf_map_update_elem(map, key, &first, BPF_NOEXIST)) {
        count_event(COUNT_LOST_TALLIES);
    }
    return 0;
}

static __always_inline void tally_via(__s32 rank, enum tally_kind kind, const struct place *place,
                                      const struct place *via, __u32 index, __u64 count, __u64 sum)
{
    struct tally_key key = {place->code, rank, index, kind, place->call, via->call, via->code};
    tally_add(&key, count, sum);
}

static __always_inline void tally_many(const struct rank *rank, enum tally_kind kind,
                                       const struct place *place, __u32 index, __u64 count,
                                       __u64 sum)
{
    tally_via(rank->rank, kind, place, &(struct place){0}, index, count, sum);
}

static __always_inline void tally(const struct rank *rank, enum tally_kind kind,
                                  const struct place *place, __u32 index, __u64 sum)
{
    tally_many(rank, kind, place, index, 1, sum);
}

/* The number of bits in `value`: bucket b of a histogram holds 2^(b-1) to 2^b - 1. */
VERIFIED_ONCE int bit_length(__u64 value)
{
    int bits = 0;
    for (int shift = 32; shift; shift /= 2) {
        __u64 high = value >> shift;
        OPAQUE(high);
        __u64 step = shift & (__u64)((__s64)-high >> 63);
        value >>= step;
        bits += (int)step;
    }
    return bits + (int)value;
}

/* The bucket of a histogram that has 2^bits of them to the octave. */
static __always_inline __u32 fine_bucket(__u64 value, __u32 bits)
{
    __u32 shift = bit_length(value >> (bits + 1));
    return (shift << bits) + (__u32)(value >> (shift & 63));
}

static __always_inline void send_notice(struct notice *notice)
{
    if (bpf_ringbuf_output(&notices, notice, sizeof *notice, 0))
        count_event(COUNT_LOST_NOTICES);
}

static __always_inline void notify(enum notice_kind kind, __u32 serial, code_t code, __u8 detail)
{
    send_notice(&(struct notice){code, serial, kind, detail});
}

#endif
