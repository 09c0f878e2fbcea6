/*
 * Learns what each new communicator, group, window, type and persistent request stands for. A rank
 * works out only its own place in a team; a team's ID follows from how it was made, so all agree.
 */
#ifndef APA_BPF_CONSTRUCTORS_H
#define APA_BPF_CONSTRUCTORS_H

#include "bpf/handles.h"

#define LONGEST_LIST 4096

static __always_inline __u64 mix(__u64 id, __u64 value)
{
    id = (id ^ value ^ id >> 29) * 0x9e3779b97f4a7c15ULL;
    return (id ^ id >> 32) + 1;
}

static __always_inline __u16 *dimension_at(struct handle *handle, __u64 index)
{
    OPAQUE(index);
    return &handle->dimensions[index < MAX_DIMENSIONS ? index : 0];
}

/* A dimension that is kept adds to the rank's place; one that is not tells the subgrids apart. */
static __always_inline void cut_dimension(struct construction *making, __u32 index, bool kept)
{
    struct team *team = &making->handle.is.team;
    __u32 length = *dimension_at(&making->handle, index);
    if (!length || team->size % length) {
        making->address = 0;
        return;
    }
    team->size /= length;
    __u32 coordinate = (__u32)team->local / team->size % length;
    *dimension_at(&making->handle, index) = 0;
    team->id = mix(team->id, kept ? ~0ULL : coordinate);
    if (kept) {
        *dimension_at(&making->handle, making->count++) = length;
        making->position = making->position * (__s32)length + (__s32)coordinate;
        making->sum *= length;
    }
}

static long take_item(__u32 index, struct rank_loop *loop)
{
    struct construction *making = &loop->rank->construction;
    struct message *is = &making->handle.is;
    __s32 item = -1;
    bpf_probe_read_user(&item, sizeof item, (const void *)(making->list + index * sizeof item));
    switch (making->handle.made_as) {
    case MAKES_GRID:
        *dimension_at(&making->handle, index) = item >> 16 ? 0 : item;
        making->sum *= item;
        break;
    case MAKES_SUBGRID:
        cut_dimension(making, index, item);
        break;
    case MAKES_SUBSET:
    case MAKES_REST:
        is->team.id = mix(is->team.id, (__u64)item << 8 | making->handle.made_as);
        making->count += item < is->team.local;
        if (item == is->team.local)
            making->position = (__s32)index;
        break;
    case MAKES_BOX:
        is->bytes = bytes_times(is->bytes, item);
        break;
    default:
        if (making->types)
            is->bytes = type_bytes(
                loop->rank,
                handle_at(loop->rank, making->types + (__u64)index * loop->rank->abi.handle_bytes));
        making->sum += bytes_times(is->bytes, item);
    }
    return !making->address;
}

static __always_inline void take_list(struct rank *rank, __u32 length, __u32 longest)
{
    struct rank_loop loop = {rank};
    if (length > longest)
        rank->construction.address = 0;
    else
        bpf_loop(length, take_item, &loop, 0);
}

VERIFIED_ONCE int begin_type(struct rank *rank)
{
    if (!rank)
        return 0;
    struct construction *making = &rank->construction;
    __u32 *bytes = &making->handle.is.bytes;
    __s32 count = (__s32)argument(rank, ARG_COUNT, 1);
    *bytes = type_bytes(rank, argument(rank, ARG_TYPE, 0));
    making->types = argument(rank, ARG_TYPES, 0);
    if (!making->list) {
        *bytes = bytes_times(bytes_times(*bytes, count), (__s32)argument(rank, ARG_BLOCK, 1));
        return 0;
    }
    take_list(rank, count, LONGEST_LIST);
    if (making->handle.made_as == MAKES_TYPE)
        *bytes = earlier(making->sum, BYTES_UNKNOWN);
    return 0;
}

static __always_inline struct seat *seat_take(const struct rank *rank, const struct team *team)
{
    struct seat_key key = {team->id, (__u32)team->local};
    struct seat seat = {rank->rank};
    bpf_map_update_elem(&seats, &key, &seat, BPF_NOEXIST);
    return bpf_map_lookup_elem(&seats, &key);
}

static __always_inline struct offer *offer_of(struct seat *seat, __u32 generation)
{
    return generation & 1 ? &seat->offers[1] : &seat->offers[0];
}

VERIFIED_ONCE int begin_split(struct rank *rank)
{
    if (!rank)
        return 0;
    struct construction *making = &rank->construction;
    const struct team *team = &making->handle.is.team;
    const struct venue *venue = venue_get(team->id);
    struct seat *seat = seat_take(rank, team);
    __s32 sharing = (__s32)argument(rank, ARG_SHARING, rank->abi.shared_memory);
    if (!venue || !seat || sharing != rank->abi.shared_memory) {
        making->address = 0;
        return 0;
    }
    making->generation = venue->splits;
    making->color = (__s32)argument(rank, ARG_COLOR, 0);
    making->key = (__s32)argument(rank, ARG_KEY, 0);
    *offer_of(seat, making->generation) =
        (struct offer){making->generation + 1, making->color, making->key};
    return 0;
}

static long compare_offer(__u32 local, struct rank_loop *loop)
{
    struct construction *making = &loop->rank->construction;
    const struct team *parent = &making->handle.is.team;
    struct seat *seat = seat_find(parent->id, local);
    const struct offer *offer = seat ? offer_of(seat, making->generation) : NULL;
    if (!seat || offer->generation != making->generation + 1) {
        making->address = 0;
        return 1;
    }
    if (offer->color != making->color)
        return 0;
    making->count++;
    making->sum += mix(parent->id, (__u64)offer->key << 32 | local);
    making->position +=
        offer->key < making->key || (offer->key == making->key && (__s32)local < parent->local);
    return 0;
}

/* Every member has made its offer by the time that the first one returns. */
static __always_inline void finish_split(struct rank *rank)
{
    struct construction *making = &rank->construction;
    struct team *team = &making->handle.is.team;
    struct venue *venue = venue_get(team->id);
    struct rank_loop loop = {rank};
    if (venue)
        __sync_val_compare_and_swap(&venue->splits, making->generation, making->generation + 1);
    bpf_loop(team->size, compare_offer, &loop, 0);
    *team = (struct team){making->sum, making->position, making->count};
}

VERIFIED_ONCE int begin_team(struct rank *rank)
{
    if (!rank)
        return 0;
    struct construction *making = &rank->construction;
    struct team *team = &making->handle.is.team;
    __u32 source = has_argument(rank, ARG_GROUP) ? ARG_GROUP : ARG_COMM;
    __u32 count = argument(rank, ARG_COUNT, 0), kind = making->handle.made_as;
    const struct handle *parent = team_handle(rank, argument(rank, source, 0));
    team_find(rank, source, team);
    if (parent && (kind == MAKES_COPY || kind == MAKES_SUBGRID))
        __builtin_memcpy(making->handle.dimensions, parent->dimensions, sizeof parent->dimensions);
    if (!team->id || team->local < 0) {
        making->address = 0;
    } else if (kind == MAKES_SPLIT) {
        begin_split(rank);
    } else if (kind == MAKES_GRID) {
        making->sum = 1;
        take_list(rank, count, MAX_DIMENSIONS);
        if (making->sum != team->size)
            *team = (struct team){mix(team->id, making->sum), team->local, making->sum};
    } else if (kind == MAKES_SUBGRID) {
        making->sum = 1;
        for (count = 0; count < MAX_DIMENSIONS && making->handle.dimensions[count];)
            count++;
        take_list(rank, count ? count : ~0U, MAX_DIMENSIONS);
        *team = (struct team){team->id, making->position, making->sum};
    } else if (kind != MAKES_COPY) {
        making->position = -1;
        take_list(rank, count, LONGEST_LIST);
        __s32 in_rest = making->position < 0 ? team->local - (__s32)making->count : -1;
        team->local = kind == MAKES_SUBSET ? making->position : in_rest;
        team->size = kind == MAKES_SUBSET ? count : team->size - count;
    }
    return 0;
}

/* At the entry of any probed function. */
VERIFIED_ONCE int construction_begin(struct rank *rank, __u64 now)
{
    if (!rank)
        return 0;
    const struct call_spec *spec = spec_of(rank);
    if (spec->position[ARG_FREED]) {
        struct handle_key key = key_of_handle(rank, handle_at(rank, argument(rank, ARG_FREED, 0)));
        bpf_map_delete_elem(&handles, &key);
    }
    if (!spec->makes || !rank->abi.handle_mask)
        return 0;
    struct construction *making = &rank->construction;
    *making = (struct construction){{.made_ns = now, .made_as = spec->makes}};
    making->call = rank->arguments.call;
    making->address = argument(rank, ARG_MADE, 0);
    making->list = argument(rank, ARG_LIST, 0);
    if (spec->makes == MAKES_REQUEST)
        message_read(rank, first_half(spec->flags), &making->handle.is);
    else if (spec->makes >= MAKES_TYPE)
        begin_type(rank);
    else
        begin_team(rank);
    return 0;
}

/* At a return of the constructor `call`. */
VERIFIED_ONCE int construction_finish(struct rank *rank, __u32 call)
{
    if (!rank || rank->construction.call != call)
        return 0;
    struct construction *making = &rank->construction;
    const struct team *team = &making->handle.is.team;
    making->call = CALL_NONE;
    if (making->address && making->handle.made_as == MAKES_SPLIT)
        finish_split(rank);
    if (!making->address)
        return 0;
    if (making->handle.made_as < MAKES_TYPE) {
        if ((__u32)team->local >= team->size)
            return 0;
        seat_take(rank, team);
    }
    struct handle_key key = key_of_handle(rank, handle_at(rank, making->address));
    bpf_map_update_elem(&handles, &key, &making->handle, BPF_ANY);
    return 0;
}

#endif
