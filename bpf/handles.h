/* Reads the arguments of a probed call, and tells what its handles stand for. */
#ifndef APA_BPF_HANDLES_H
#define APA_BPF_HANDLES_H

#include "bpf/ranks.h"
#include "bpf/x86/machine.h"

static __always_inline const struct call_spec *spec_of(const struct rank *rank)
{
    __u32 call = rank->arguments.call;
    OPAQUE(call);
    return &calls[call % MAX_CALLS];
}

static __always_inline bool has_argument(const struct rank *rank, enum call_argument which)
{
    return spec_of(rank)->position[which];
}

VERIFIED_ONCE __u64 argument(const struct rank *rank, __u32 which, __u64 fallback)
{
    if (!rank || which >= ARGUMENTS)
        return fallback;
    __u8 position = spec_of(rank)->position[which];
    return position ? argument_at(&rank->arguments, position) : fallback;
}

static __always_inline __u64 handle_at(const struct rank *rank, __u64 address)
{
    __u64 value = 0;
    if (rank->abi.handle_bytes == sizeof value)
        read_word(&value, address);
    else
        bpf_probe_read_user(&value, sizeof(__u32), (const void *)address);
    return value;
}

static __always_inline struct handle_key key_of_handle(const struct rank *rank, __u64 value)
{
    return (struct handle_key){value & rank->abi.handle_mask, rank->serial};
}

/* A handle is trusted only while the probes that would see it freed have been there throughout. */
static __always_inline const struct handle *handle_find(const struct rank *rank, __u64 value,
                                                        enum making first, enum making last)
{
    struct handle_key key = key_of_handle(rank, value);
    const struct handle *handle = bpf_map_lookup_elem(&handles, &key);
    const struct probe_set *set = &control.sets[first < MAKES_TYPE ? SET_LIFETIME : SET_HANDLES];
    return handle && handle->made_as >= first && handle->made_as <= last && !set->tripped_ns &&
                   handle->made_ns >= later(set->opened_ns, rank->handles_since_ns)
               ? handle
               : NULL;
}

static __always_inline const struct handle *team_handle(const struct rank *rank, __u64 value)
{
    return handle_find(rank, value, MAKES_COPY, MAKES_REST);
}

/* The team that the call's argument `which` names. A call with no such argument is the world's. */
VERIFIED_ONCE int team_find(const struct rank *rank, __u32 which, struct team *team)
{
    if (!rank || !team)
        return 0;
    __u64 value = argument(rank, which, rank->abi.world) & rank->abi.handle_mask;
    *team = (struct team){0};
    if (value == rank->abi.world && (rank->abi.handle_mask || !has_argument(rank, ARG_COMM))) {
        *team = (struct team){world_of(rank)->id, rank->rank, world_of(rank)->size};
        return 0;
    }
    const struct handle *handle = team_handle(rank, value);
    if (handle)
        *team = handle->is.team;
    return 0;
}

static __always_inline struct seat *seat_find(__u64 team, __u32 local)
{
    struct seat_key key = {team, local};
    return bpf_map_lookup_elem(&seats, &key);
}

/* The world rank of a member. In a world of two, only the other rank can make this one wait. */
VERIFIED_ONCE int team_member(const struct rank *rank, __u64 team, __s32 local)
{
    if (!rank)
        return PEER_UNKNOWN;
    if (team == world_of(rank)->id)
        return local;
    const struct seat *seat = team ? seat_find(team, local) : NULL;
    if (seat)
        return seat->rank;
    return world_of(rank)->size == 2 ? 1 - rank->rank : PEER_UNKNOWN;
}

VERIFIED_ONCE __u64 type_bytes(const struct rank *rank, __u64 type)
{
    if (!rank)
        return BYTES_UNKNOWN;
    const struct abi *abi = &rank->abi;
    __u64 size = 0;
    type &= abi->handle_mask;
    if (!type)
        return BYTES_UNKNOWN;
    if (abi->size_at)
        return read_word(&size, type + abi->size_at) ? earlier(size, BYTES_UNKNOWN) : BYTES_UNKNOWN;
    if (abi->size_mask && (type & abi->size_mask) == abi->size_match)
        return type >> 8 & 0xff;
    const struct handle *handle = handle_find(rank, type, MAKES_TYPE, MAKES_BOX);
    return handle ? handle->is.bytes : BYTES_UNKNOWN;
}

static __always_inline __u32 bytes_times(__u64 bytes, __s32 count)
{
    return count < 0 || bytes == BYTES_UNKNOWN ? BYTES_UNKNOWN
                                               : earlier(bytes * count, BYTES_UNKNOWN - 1);
}

static __always_inline __u32 bytes_of(const struct rank *rank, enum call_argument count,
                                      enum call_argument type)
{
    return bytes_times(type_bytes(rank, argument(rank, type, 0)), (__s32)argument(rank, count, -1));
}

/* The call's own half of a message, or its part in a collective, as its arguments tell it. */
VERIFIED_ONCE int message_read(const struct rank *rank, __u32 half, struct message *own)
{
    if (!rank || !own)
        return 0;
    const struct call_spec *spec = spec_of(rank);
    bool second = half == HALF_RECEIVE && spec->flags & CALL_SENDS;
    __s32 peer = (__s32)argument(rank, second ? ARG_SOURCE : ARG_PEER, 0);
    *own = (struct message){.half = half, .part = spec->part, .loose = spec->loose};
    team_find(rank, ARG_COMM, &own->team);
    own->tag = (__s32)argument(rank, second ? ARG_SOURCE_TAG : ARG_TAG, TAG_ANY);
    if (!has_argument(rank, ARG_PEER) || (!rank->abi.handle_mask && !own->team.id))
        own->peer = PEER_UNKNOWN;
    else if (peer < 0)
        own->peer = peer == rank->abi.any_source ? PEER_ANY : PEER_NOBODY;
    else
        own->peer = team_member(rank, own->team.id, peer);
    /* With MPI_IN_PLACE, only one side's arguments make sense at a root. */
    if (own->peer == rank->rank && has_argument(rank, ARG_ROOT_TYPE))
        own->bytes = bytes_of(rank, ARG_ROOT_COUNT, ARG_ROOT_TYPE);
    else
        own->bytes = bytes_of(rank, ARG_COUNT, ARG_TYPE);
    return 0;
}

static __always_inline __u32 first_half(__u32 flags)
{
    return flags & CALL_SENDS ? HALF_SEND : flags & CALL_RECEIVES ? HALF_RECEIVE : HALF_JOIN;
}

static __always_inline struct venue *venue_get(__u64 team)
{
    static const struct venue fresh;
    struct venue *venue = bpf_map_lookup_elem(&venues, &team);
    if (venue)
        return venue;
    bpf_map_update_elem(&venues, &team, &fresh, BPF_NOEXIST);
    return bpf_map_lookup_elem(&venues, &team);
}

#endif
