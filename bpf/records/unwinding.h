/* Unwind tables, a rank's mappings, and the walk of a stack. */
#ifndef APA_BPF_RECORDS_UNWINDING_H
#define APA_BPF_RECORDS_UNWINDING_H

#include "bpf/records/limits.h"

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

#endif
