/* Looks up an address: first its object in the rank's mappings, then its row in the unwind table.
 */
#ifndef APA_BPF_TABLES_H
#define APA_BPF_TABLES_H

#include "bpf/maps.h"

/*
 * All ones if a < b, else 0, for values below 2^63. The searches below have no branch on data, so
 * the verifier sees one path through each, not thousands.
 */
static __always_inline __u64 below(__u64 a, __u64 b)
{
    __u64 difference = a - b;
    OPAQUE(difference);
    return (__u64)((__s64)difference >> 63);
}

/* Sets rank->walk.row.offset and returns the object, or 0 where nothing known is mapped. */
VERIFIED_ONCE int locate(struct rank *rank, __u64 address)
{
    if (!rank)
        return 0;
    __u32 slot = rank->slot;
    const struct address_space *space = bpf_map_lookup_elem(&spaces, &slot);
    if (!space)
        return 0;
    __u64 at = 0;
    for (__u64 step = (MAX_MAPPINGS + 1) / 2; step; step /= 2) {
        __u64 next = (at + step) & below(at + step, space->count);
        OPAQUE(next);
        if (next >= MAX_MAPPINGS)
            return 0;
        at += step & below(0, next) & ~below(address, space->mappings[next].start);
    }
    OPAQUE(at);
    if (at >= MAX_MAPPINGS || !space->count)
        return 0;
    const struct mapping *mapping = &space->mappings[at];
    if (address - mapping->start >= mapping->size)
        return 0;
    rank->walk.row.offset = (__u32)(address - mapping->start) + ((__u32)mapping->page << PAGE_BITS);
    return mapping->object;
}

static __always_inline code_t code_at(struct rank *rank, __u64 address)
{
    int object = locate(rank, address);
    return object ? CODE(object, rank->walk.row.offset) : 0;
}

static __always_inline const struct object_table *table_of(code_t code)
{
    __u32 object = CODE_OBJECT(code);
    OPAQUE(object);
    return &objects[object % MAX_OBJECTS];
}

/* Copies the row that holds for `code`. Returns 0 while the object has no table. */
VERIFIED_ONCE int find_row(code_t code, struct unwind_row *row)
{
    const struct object_table *table = table_of(code);
    __u64 offset = CODE_OFFSET(code), count = table->chunks, at = 0;
    if (!row || !count)
        return 0;
    for (__u64 step = MAX_CHUNKS / 2; step; step /= 2) {
        __u64 inside = below(at + step, count);
        __u64 next = table->first_chunk + ((at + step) & inside);
        OPAQUE(next);
        at += step & inside & ~below(offset, chunk_starts[next % MAX_CHUNKS]);
    }
    __u32 index = table->first_chunk + at;
    const struct unwind_chunk *chunk = bpf_map_lookup_elem(&chunks, &index);
    if (!chunk)
        return 0;
    at = 0;
    for (__u64 step = 256; step; step /= 2) {
        __u64 inside = below(at + step, CHUNK_ROWS);
        __u64 next = (at + step) & inside;
        OPAQUE(next);
        if (next >= CHUNK_ROWS)
            return 0;
        at += step & inside & ~below(offset, chunk->rows[next].offset);
    }
    OPAQUE(at);
    if (at >= CHUNK_ROWS)
        return 0;
    *row = chunk->rows[at];
    return 1;
}

#endif
