/* What a call is, what its handles stand for, and the state of matching it with others. */
#ifndef APA_BPF_RECORDS_CALLS_H
#define APA_BPF_RECORDS_CALLS_H

#include "bpf/records/unwinding.h"

enum call_flag {
    CALL_SENDS = 1 << 0,
    CALL_RECEIVES = 1 << 1,
    CALL_PEEKS = 1 << 2,     /* waits for a message and leaves it there */
    CALL_STARTS = 1 << 3,    /* returns a request at once */
    CALL_COMPLETES = 1 << 4, /* waits for requests */
    CALL_ANY = 1 << 5,       /* ... but only for the first of them */
    CALL_JOINS = 1 << 6,     /* a collective, or a synchronisation of a window */
    CALL_MEETS = 1 << 7,     /* ... that no member leaves before the last has come */
    CALL_LOCAL = 1 << 8,
    CALL_BEGINS = 1 << 9,
    CALL_ENDS = 1 << 10,
    CALL_POLLS = 1 << 11,
    CALL_RESTARTS = 1 << 12, /* starts persistent requests */
};

/* These two are in the order of kb/engine/api.h, which tells what each means. */
enum call_argument {
    ARG_COMM,
    ARG_COUNT,
    ARG_TYPE,
    ARG_PEER,
    ARG_TAG,
    ARG_SOURCE,
    ARG_SOURCE_TAG,
    ARG_REQUESTS,
    ARG_REQUEST_COUNT,
    ARG_ROOT_COUNT,
    ARG_ROOT_TYPE,
    ARG_MADE,
    ARG_FREED,
    ARG_GROUP,
    ARG_COLOR,
    ARG_KEY,
    ARG_SHARING,
    ARG_LIST,
    ARG_BLOCK,
    ARG_TYPES,
    ARGUMENTS
};

enum making {
    MAKES_NOTHING,
    MAKES_COPY,
    MAKES_SPLIT,
    MAKES_GRID,
    MAKES_SUBGRID,
    MAKES_SUBSET,
    MAKES_REST,
    MAKES_TYPE,
    MAKES_BOX,
    MAKES_REQUEST,
};

/* What a rank waits for. */
enum wait_part {
    LATE_SEND,
    LATE_RECEIVE,
    LATE_ARRIVAL,
    LATE_BARRIER,
    LATE_ROOT,
    LATE_INPUT,
    LATE_PREFIX,
    LATE_WINDOW,
    WAIT_PARTS
};

/* The index of a tally that names a part and the late rank. */
#define CULPRIT_BITS 24
#define WAIT_INDEX(part, culprit) ((__u32)(part) << CULPRIT_BITS | (__u32)(culprit))

struct call_spec {
    __u16 flags;
    __u8 part;  /* for a call that joins */
    __u8 loose; /* it needs only some of the members, and which is not known */
    __u8 makes;
    __u8 position[ARGUMENTS]; /* from 1; 0 where the call has no such argument */
};

struct arguments {
    __u64 registers[REGISTER_ARGUMENTS];
    __u64 stack; /* where the next is */
    __u32 call;
};

/* How one MPI library spells its handles. */
struct abi {
    __u64 world;
    __u64 handle_mask; /* 0 for a library that the knowledge does not describe */
    __u32 handle_bytes;
    __s32 any_source;
    __s32 shared_memory;         /* the kind of split that keeps a node together */
    __u32 size_at;               /* a type is a pointer, with its size at this offset */
    __u32 size_mask, size_match; /* or these bits mark a type whose second byte is its size */
};

#define PEER_UNKNOWN (-1)
#define PEER_ANY (-2)
#define PEER_NOBODY (-3)
#define PEER_WORLD (-4)
#define TAG_ANY (-1)
#define BYTES_UNKNOWN 0xffffffffU

enum half {
    HALF_SEND = 1,
    HALF_RECEIVE = 2,
    HALF_JOIN = 4
};

/* The members of a communicator, group or window, as one of them sees them. Copies are alike. */
struct team {
    __u64 id; /* 0: not known */
    __s32 local;
    __u32 size;
};

/* One side's part in a message or a collective, as posted by its owner or announced to the other.
 */
struct message {
    __u64 posted_ns; /* 0 once used */
    __u64 request;   /* the address of the request, in its owner's list */
    struct team team;
    __s32 peer; /* in the world; of a collective, its root */
    __s32 tag;
    __u32 bytes;
    __u8 half;
    __u8 part, loose;
};

/* What a rank's handle stands for: a team, a type of so many bytes, or a persistent request. */
struct handle {
    struct message is;
    __u64 made_ns;
    __u16 dimensions[MAX_DIMENSIONS];
    __u32 made_as;
};

/* A constructor between its entry and its return. */
struct construction {
    struct handle handle;
    __u64 address; /* at which it will return the handle; 0 if nothing can be learnt */
    __u64 list, types;
    __u64 sum;
    __u32 call, generation;
    __s32 color, key, position;
    __u32 count;
};

struct open_call {
    struct place place; /* no call: none is open */
    __u64 entered_ns;
    __u64 ready_ns;   /* until when it has been found to wait */
    __u64 sampled_ns; /* weight of the samples that fell inside it */
    __u64 requests;   /* bit set over rank.requests */
    struct message send, receive, join;
    __u32 meeting; /* generation of the collective, if it joined one */
    __u8 meets;
    __u8 blind;   /* it may also wait for something that no probe saw */
    __u8 any;     /* it waits for only one of its requests, and which is not known */
    __u8 guessed; /* so its requests stay open, until their addresses are used again */
    __u8 set;
    __u8 at_site;
};

/* One of a rank's last probed calls, kept for the ranks that wait for it. */
struct deed {
    code_t code;
    __u64 entered_ns, ready_ns, left_ns;
    __u64 team;
    __s32 peer, culprit;
    __u8 call, half, part;
};

struct arrival {
    __u64 ns;
    __s32 rank;
    __u32 part;
};

/* The working state and result of matching one call with its other side. */
struct match {
    struct message want;
    __u64 left_ns;           /* 0 where no probe saw the call return */
    struct arrival needed;   /* the last of those without whom the call cannot end */
    struct arrival optional; /* the last of those whom it may or may not have needed */
    __u64 all_met_ns;        /* when the last of the whole world came, if it was all there */
    __u64 from, to;
    __u32 found;     /* inbox position + 1 */
    __u32 was_quick; /* a collective that needed no one, and held the rank no longer than a transfer
                      */
    __u32 halves;
    __u32 count;
    __u64 bytes;
};

/* What a search of another rank's deeds is after, and what it has found. */
struct inquiry {
    __u64 from_ns, to_ns;
    __u64 found_ns, earliest_ns, served_ns, relayed_ns, longest_ns;
    struct place awaited, relayed_at;
    __u8 seen, was_asked, has_answered;
};

/* The rank's last wait for a message, which an earlier one may turn out to have overtaken. */
struct last_wait {
    struct place place;
    __u64 from_ns, until_ns, left_ns;
    __s32 culprit;
};

#endif
