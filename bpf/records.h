/* The records that the kernel programs share with the agent. Nothing else crosses. */
#ifndef APA_BPF_RECORDS_H
#define APA_BPF_RECORDS_H

#include <linux/types.h>

#define MAX_OBJECTS 4096  /* ELF files in one job */
#define MAX_MAPPINGS 1023 /* executable mappings in one rank */
#define MAX_CHUNKS 32768  /* unwind chunks in one job */
#define CHUNK_ROWS 336    /* fills the kernel's largest BPF allocation, 4 KiB */
#define MAX_FRAMES 128
#define MAX_CALLS 256
#define MAX_WORLDS 64
#define MAX_COUNTERS 8
#define INBOX_SIZE 64
#define MAX_REQUESTS 64
#define RECENT_HITS 64
#define PAST_MOMENTS 128
#define STEP_PEERS 32
#define PAST_DEEDS 32
#define MAX_DIMENSIONS 6
#define REGISTER_ARGUMENTS 6

/* An instruction, the same in every process: its object above, its file offset below. */
typedef __u64 code_t;
#define CODE(object, offset) ((code_t)(object) << 32 | (__u32)(offset))
#define CODE_OBJECT(code) ((__u32)((code) >> 32))
#define CODE_OFFSET(code) ((__u32)(code))

/* ---- Unwinding ---- */

enum cfa_rule {
    CFA_UNKNOWN,
    CFA_OUTERMOST,
    CFA_SP,
    CFA_BP,
    CFA_BX,
    CFA_PLT,
    CFA_AT_BP, /* stored at bp + cfa_offset, in frames that realign the stack */
    CFA_SIGNAL,
};

#define SAVED_AT_BP 1 /* as a slot: the caller's bp is stored where bp points */

/* Calls from 1 up are those of the knowledge files. */
#define CALL_NONE 0
#define CALL_TEMPLATE 253 /* of the C++ library, compiled into the user's object */
#define CALL_OTHER 254    /* an entry point that the knowledge does not describe */
#define CALL_STUB 255     /* a PLT stub, which belongs to its caller */

/* Holds from `offset` to the next row's. A slot is a word index from the CFA; 0 is "unchanged". */
struct unwind_row {
    __u32 offset;
    __s32 cfa_offset;
    __u8 cfa;
    __s8 bp_slot;
    __s8 bx_slot;
    __u8 call;
};

struct unwind_chunk {
    struct unwind_row rows[CHUNK_ROWS];
};

enum object_kind {
    OBJECT_LIBRARY,
    OBJECT_PROGRAM, /* or a library that calls MPI: no MPI frame is above it, so walks end there */
    OBJECT_RUNTIME,
    OBJECT_MPI,
};

struct object_table {
    __u32 first_chunk;
    __u16 chunks;
    __u16 kind;
};

#define PAGE_BITS 12

struct mapping {
    __u64 start;
    __u32 size;
    __u32 page : 20; /* file offset, shifted by PAGE_BITS */
    __u32 object : 12;
};

struct address_space {
    __u64 count;
    __u64 unused;
    struct mapping mappings[MAX_MAPPINGS]; /* sorted by start */
};

/* What a thread is doing: an MPI call from `code`, or the user's own work at `code`. */
struct place {
    code_t code; /* for a call, the last byte of the call instruction */
    __u8 call;
    __u8 complete; /* the walk reached the program or the bottom of the stack */
};

struct frame {
    __u64 ip, sp, bp, bx;
};

struct walk {
    struct frame frame;
    struct frame leaf;
    struct unwind_row row;
    struct place place;
    __u64 digest, near_digest; /* the near one ends with the first of the program's frames */
    __u64 scan_from;
    __u32 depth, near_depth;
    __u8 at_return; /* ip follows a call, so ip - 1 is in the calling function */
    __u8 scanned_words;
    __u8 guesses;
};

/* Folds one more frame's address into a digest of a call path. */
#define PATH_DIGEST(digest, ip) (((digest) ^ (ip)) * 0x100000001b3ULL)

/* The kernel's walk of a stack of which the agent gets a snapshot, keyed by its top. */
struct walk_key {
    __u64 ip, sp;
};

struct walk_digest {
    struct place place;
    __u64 digest, near_digest;
    __u32 depth, near_depth;
};

/* ---- Calls ---- */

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

/* ---- Probes and their cost ---- */

enum probe_kind {
    PROBE_FUNCTION,
    PROBE_SITE,
    PROBE_RETURN,
    PROBE_BEGUN,
    PROBE_MADE,
    PROBE_PHASE,
    PROBE_CALIBRATION,
};

enum probe_set_id {
    SET_LIFETIME,
    SET_STEADY,
    SET_WINDOW,
    SET_HANDLES,
    SET_PHASE,
    PROBE_SETS
};

union probe_cookie {
    __u64 bits;
    struct {
        __u32 site_offset;
        __u32 site_object : 12;
        __u32 call : 8;
        __u32 kind : 3;
        __u32 stepped : 1;
        __u32 set : 3;
        __u32 generation : 5;
    };
};

/* A rank may spend 1/patience of its time on a set's hits, and burst_ns beyond that. */
struct probe_set {
    __u64 opened_ns;
    __u64 tripped_ns; /* written by the kernel, which measures nothing more for the set */
    __u64 burst_ns;
    __u32 patience;
    __u32 generation;
};

enum cost_source {
    COST_TICKS,
    COST_SWITCHES,
    COST_PROBES,
    COST_SOURCES
};

/* ---- Ranks ---- */

struct tick_record {
    __u64 ns;
    __u64 weight_ns;
    struct place place;
};

/* A sample, or a time off the CPU, that ended at `ns`. */
struct moment {
    code_t code;
    __u64 ns;
    __u32 us;
    __u8 call, blocked;
};

/* The time that led up to a wait. */
struct stretch {
    __u64 from_ns, to_ns;
    __u64 elsewhere_from_ns, elsewhere_to_ns;
    __s32 culprit;
    __u32 part;
};

struct rank {
    /* Set by the agent. */
    __s32 rank;
    __u32 world;
    __u32 serial; /* tells apart the processes that use this slot in turn */
    __u32 slot;
    struct abi abi;
    struct place marker;
    __u64 marker_gap_ns;   /* closer passes of the marker belong to one phase */
    __u64 marker_unprobed; /* only windows see it */

    __u64 busy; /* programs now at work on this rank */
    __u64 began_ns, ended_ns;
    __u32 thread; /* the one that initialised MPI; 0 for the main thread */
    __u32 initialising;

    __u64 accounted_ns;
    struct tick_record ticks[2];
    __u64 off_since_ns, off_until_ns, crowded_until_ns;
    struct place off_place;
    struct off_walk {
        __u64 due_ns;
        struct place place;
    } off_walks[2]; /* blocked and preempted apart, so that a storm of one does not hide the other
                     */
    __u32 yielded;
    __u32 off_state;
    __u32 tick_count;

    __u64 phase_began_ns, phase_mpi_ns, phase_length_ns, span_until_ns;
    __u64 phase_cost_mark_ns;
    __u64 function_passes; /* of the function that the user has named as the phase */

    __u64 cost_ns[COST_SOURCES];
    __u64 steady_cost_ns;
    __u64 mpi_ns;
    __u64 repaid_ns[PROBE_SETS];
    __u64 recent_hits[PROBE_SETS][RECENT_HITS];
    __u32 hit_count[PROBE_SETS];

    __u64 met_ns, in_step_with_ns[STEP_PEERS];
    __u64 past_count;
    struct moment past[PAST_MOMENTS];
    struct stretch stretch;

    __u64 deed_count;
    struct deed deeds[PAST_DEEDS];
    struct inquiry inquiry;
    struct last_wait last_wait;
    __u64 joined_ns; /* when its last collective had all that it needed */

    struct construction construction;
    __u64 handles_since_ns; /* older handles may have been freed unseen */

    struct walk walk;
    struct arguments arguments;
    struct open_call open;
    struct match match;
    __s32 awaited;    /* the partner of the request that it started last */
    __u64 in_step_ns; /* older messages may have been received unseen */
    __u64 pending;    /* bit set over requests */
    __u64 lost_receives;
    struct message requests[MAX_REQUESTS];
    __u64 inbox_tail;
    __u64 inbox_head;
    struct message inbox[INBOX_SIZE];
};

struct absence {
    __u64 ns;
    __s64 rank;
};

struct world {
    __u64 id; /* of its team */
    __u32 size;
    struct absence absent[2]; /* a rank that was outside MPI at each of the last two ticks */
};

struct rank_key {
    __u32 world;
    __s32 rank;
};

/* Kept with every process of the job. */
struct member {
    __u32 slot; /* + 1; 0 for a process that is no rank */
};

/* ---- What leaves the kernel ---- */

/* docs/architecture.md says what index, count and sum mean for each kind. */
enum tally_kind {
    TALLY_CODE,
    TALLY_SAMPLED,
    TALLY_SAMPLED_IN_TIMED,
    TALLY_JUDGED,
    TALLY_JUDGED_WAITING,
    TALLY_SIZE,
    TALLY_LATENCY,
    TALLY_FROM,
    TALLY_TO,
    TALLY_MATCHED,
    TALLY_WAIT,
    TALLY_EXAMINED,
    TALLY_RELAYED,
    TALLY_SERVED,
    TALLY_OVERTAKEN,
    TALLY_PHASE,
    TALLY_PHASE_SPAN,
    TALLY_PHASE_MPI,
    TALLY_INTERVAL,
    TALLY_INTERVAL_WAIT,
    TALLY_ACTIVE,
    TALLY_COUNTER,
    TALLY_CYCLE,
    TALLY_SQUARES,
    TALLY_DELAYED,
    TALLY_DELAY,
    TALLY_GAP,
    TALLY_KINDS
};

enum cpu_state {
    CPU_USER,
    CPU_KERNEL,
    CPU_BLOCKED,
    CPU_PREEMPTED
};

/* Phase lengths get 32 buckets to the octave, so that their median is good to 2%. */
#define PHASE_BUCKET_BITS 5

/* Latencies are squared in units of 2^14 ns, which keeps their sum within 64 bits. */
#define SQUARE_SHIFT 14
#define LONGEST_SQUARED_NS (1ULL << 40)

/* The index of TALLY_CODE also tells when, in eras that grow with the job's age. */
#define STATE_BITS 2
#define ERA_UNIT_NS 250000000
#define ERA_BUCKET_BITS 2

/* The index of an interval is its start and its level. Each level is denser than the one below. */
#define START_UNIT_NS 4000000
#define LEVEL_BITS 2
#define LEVEL_FACTOR 3

/* The loops of these first ranks stand for the job's. */
#define PACING_RANKS 2

/* `via` is a second place, for the tallies that tie two together. */
struct tally_key {
    code_t code;
    __s32 rank;
    __u32 index;
    __u32 kind;
    __u16 call, via_call;
    code_t via;
};

/* What the search can ask for at a site. */
enum measure {
    MEASURE_LATENCY = 1,
    MEASURE_CAUSES = 2,
    MEASURE_PARTNER = 4,
};

struct site_key {
    code_t code;
    __u32 serial; /* of a rank; 0 for all of them */
    __u32 call;
};

struct tally_value {
    __u64 count;
    __u64 sum;
};

enum event_count {
    COUNT_SAMPLES,
    COUNT_UNWOUND,
    COUNT_OTHER_THREADS,
    COUNT_LOST_TALLIES,
    COUNT_LOST_NOTICES,
    COUNT_LOST_REQUESTS,
    COUNT_LOST_MESSAGES,
    COUNT_LOST_PROCESSES,
    EVENT_COUNTS
};

enum notice_kind {
    NOTICE_BEGAN,
    NOTICE_GONE,
    NOTICE_FORKED,
    NOTICE_NEW_CODE,
    NOTICE_SITE_SAMPLED,
    NOTICE_SITE_REPEATED,
    NOTICE_ONSET,
    NOTICE_TRIPPED,
    NOTICE_OUTSIDER,
};

struct notice {
    code_t code;
    __u32 serial;
    __u8 kind;
    __u8 detail; /* the call of a site, or the set that tripped */
    __u8 level;  /* of the interval that has begun */
};

/* What the agent steers while the job runs. */
struct control {
    __u64 origin_ns;
    __u64 period_ns;
    __u64 min_wait_ns;
    __u64 slice_ns;
    __u64 merge_gap_ns;
    __u64 probes_changed_ns;
    __u32 threshold_ppm; /* share of a phase from which a site's time is an inefficiency */
    __u32 epoch;         /* chooses the tally map that is being filled */
    __u32 interrupt_ns, trap_ns, step_ns;
    __u32 counters;
    __u32 tables_awaited;
    __u32 has_hot_functions; /* which only windows probe */
    __u32 deaf_to_mappings;  /* the agent wants a notice if there may be new code */
    __s32 snapshots_left;
    __u32 snapshot_every; /* 0: only places that keep turning up */
    struct probe_set sets[PROBE_SETS];
};

#endif
