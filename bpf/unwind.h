/* Walks a user stack and reduces it to a place: an MPI call with its site, or the user's code. */
#ifndef APA_BPF_UNWIND_H
#define APA_BPF_UNWIND_H

#include "bpf/ranks.h"
#include "bpf/tables.h"
#include "bpf/x86/machine.h"

#define SCAN_WORDS 32
#define MAX_GUESSES 4

enum step {
    STEP_ON,
    STEP_COMPLETE,
    STEP_LOST,
    STEP_NO_ROW
};

/*
 * The site is the first user frame above the outermost MPI frame. Libraries below MPI, such as
 * UCX, look like the user's until MPI turns up above them.
 */
static __always_inline bool classify_frame(struct walk *walk, code_t code)
{
    __u32 kind = table_of(code)->kind;
    __u8 call = walk->row.call;
    /* Its time is its caller's, but an MPI call that was inlined into it has its site there. */
    if (call == CALL_TEMPLATE)
        call =
            walk->place.call && !(flags_of(walk->place.call) & CALL_LOCAL) ? CALL_NONE : CALL_STUB;
    if (call == CALL_STUB || kind == OBJECT_RUNTIME)
        return false;
    if (call || kind == OBJECT_MPI) {
        walk->place.code = 0;
        if (call || !walk->place.call)
            walk->place.call = call ? call : CALL_OTHER;
        return false;
    }
    if (!walk->place.code)
        walk->place.code = code;
    if (kind != OBJECT_PROGRAM || walk->near_depth)
        return false;
    walk->near_digest = walk->digest;
    walk->near_depth = walk->depth;
    /* To be checked against libunwind, a walk goes all the way. */
    return !control.snapshot_every;
}

VERIFIED_ONCE int walk_frame(struct rank *rank)
{
    if (!rank)
        return STEP_LOST;
    struct walk *walk = &rank->walk;
    code_t code = code_at(rank, walk->frame.ip - walk->at_return);
    if (!code && !walk->guesses)
        suspect_new_code();
    if (!code || !find_row(code, &walk->row))
        return STEP_LOST;
    walk->digest = PATH_DIGEST(walk->digest, walk->frame.ip);
    walk->depth++;
    if (classify_frame(walk, code) || walk->row.cfa == CFA_OUTERMOST)
        return STEP_COMPLETE;
    if (walk->row.cfa == CFA_UNKNOWN)
        return STEP_NO_ROW;
    walk->at_return = walk->row.cfa != CFA_SIGNAL;
    return step_out(&walk->frame, &walk->row) ? STEP_ON : STEP_LOST;
}

static __always_inline void walk_restart(struct walk *walk, const struct frame *from,
                                         bool at_return)
{
    walk->frame = *from;
    walk->place = (struct place){0};
    walk->digest = 0;
    walk->depth = walk->near_depth = 0;
    walk->at_return = at_return;
}

/* For a leaf without rows: tries the next stack word as its return address. */
VERIFIED_ONCE int walk_guess(struct rank *rank)
{
    if (!rank)
        return false;
    struct walk *walk = &rank->walk;
    __u64 slot = walk->scan_from + (__u64)walk->scanned_words++ * WORD, address = 0;
    if (!read_word(&address, slot) || !locate(rank, address) || !follows_call(address))
        return false;
    walk_restart(walk, &walk->leaf, false);
    walk_frame(rank);
    walk->frame.ip = address;
    walk->frame.sp = slot + WORD;
    /* Such code saves bx and then bp at the bottom of its frame, if it saves them at all. */
    if (walk->scan_from == walk->leaf.bx)
        read_word(&walk->frame.bp, walk->scan_from + WORD);
    walk->at_return = true;
    walk->guesses++;
    return true;
}

static long walk_on(__u32 index, struct rank_loop *loop)
{
    struct rank *rank = loop->rank;
    struct walk *walk = &rank->walk;
    if (!walk->frame.ip) {
        if (!walk->scan_from || walk->scanned_words >= SCAN_WORDS || walk->guesses >= MAX_GUESSES)
            return 1;
        walk_guess(rank);
        return 0;
    }
    int step = walk_frame(rank);
    if (step == STEP_ON)
        return 0;
    /* A guess that leads through MPI has found the stale frames of an earlier call. */
    if (step == STEP_COMPLETE && !(walk->guesses && walk->place.call)) {
        walk->place.complete = true;
        return 1;
    }
    if (step == STEP_NO_ROW && walk->depth == 1 && !walk->at_return)
        walk->scan_from = scan_start(&walk->leaf);
    walk->frame.ip = 0;
    return 0;
}

/* Walks from rank->walk.leaf and leaves the result in rank->walk.place. */
VERIFIED_ONCE int unwind(struct rank *rank, int at_return)
{
    if (!rank)
        return 0;
    struct walk *walk = &rank->walk;
    struct rank_loop loop = {rank};
    walk_restart(walk, &walk->leaf, at_return != 0);
    walk->scan_from = walk->scanned_words = walk->guesses = 0;
    bpf_loop(MAX_FRAMES + SCAN_WORDS, walk_on, &loop, 0);
    if (walk->guesses && !walk->place.complete) {
        walk_restart(walk, &walk->leaf, false);
        walk_frame(rank);
    }
    if (flags_of(walk->place.call) & CALL_LOCAL)
        walk->place.call = CALL_NONE;
    return 0;
}

#endif
