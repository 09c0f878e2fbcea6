#include "user/reader/placement.h"

#include "user/reader/cfi.h"

#define MAX_FUNCTION_BYTES (4 << 20)
#define MAX_STUB_BYTES 16

/* The kernel takes a probe this close behind a call for that call's return. */
#define REACH_BYTES 100

static const Instruction *first_of(const GArray *listing)
{
    return (const Instruction *)(void *)listing->data;
}

static const Instruction *end_of(const GArray *listing)
{
    return listing->len ? first_of(listing) + listing->len : first_of(listing);
}

GArray *listing_at(ElfFile *file, uint64_t address)
{
    GArray *listing = g_array_new(FALSE, FALSE, sizeof(Instruction));
    const Fde *function = cfi_function_at(file, address);
    uint64_t size = function ? function->end - function->start : 0;
    const uint8_t *bytes = size && size <= MAX_FUNCTION_BYTES && !function->is_signal_frame
                               ? elf_file_bytes(file, function->start, size)
                               : NULL;
    Instruction instruction;
    for (uint64_t at = 0; bytes && at < size; at += instruction.length) {
        if (!instruction_decode(&instruction, bytes + at, size - at, function->start + at))
            return g_array_set_size(listing, 0);
        g_array_append_val(listing, instruction);
    }
    return listing;
}

const Instruction *listing_call(const GArray *listing, uint64_t address)
{
    for (const Instruction *at = first_of(listing); at < end_of(listing); at++)
        if (at->address + at->length - 1 == address)
            return at->flow == FLOW_CALL ? at : NULL;
    return NULL;
}

/* Whether a branch from `from` or beyond leads back to `instruction`. */
static bool heads_loop(const GArray *listing, const Instruction *instruction, bool by_jump_too)
{
    for (const Instruction *at = instruction; at < end_of(listing); at++)
        if (at->target == instruction->address &&
            (at->flow == FLOW_BRANCH || (by_jump_too && at->flow == FLOW_JUMP)))
            return true;
    return false;
}

const Instruction *place_at_entry(const GArray *listing)
{
    const Instruction *stepped = NULL;
    for (const Instruction *at = first_of(listing); at < end_of(listing); at++) {
        if (heads_loop(listing, at, true))
            break;
        if (at->emulated)
            return at;
        if (at->steppable && !stepped)
            stepped = at;
        if (at->flow != FLOW_ON || !at->keeps_arguments)
            break;
    }
    return stepped;
}

const Instruction *place_after(const GArray *listing, const Instruction *call)
{
    const Instruction *stepped = NULL;
    for (const Instruction *at = call + 1;
         at < end_of(listing) && at->address - call->address < REACH_BYTES; at++) {
        /* In an inner loop the probe would fire at every turn. */
        if (stepped && heads_loop(listing, at, false))
            break;
        if (at->emulated)
            return at;
        if (at->steppable && !stepped)
            stepped = at;
        if (at->flow != FLOW_ON)
            break;
    }
    return stepped;
}

/* The GOT slot that the stub at `address` jumps through, or 0 if that is no stub. */
static uint64_t stub_slot(ElfFile *file, uint64_t address)
{
    Instruction instruction = {0};
    for (uint64_t at = address; at < address + MAX_STUB_BYTES / 2; at += instruction.length) {
        const uint8_t *bytes = elf_file_bytes(file, at, MAX_STUB_BYTES / 2);
        if (!bytes || !instruction_decode(&instruction, bytes, MAX_STUB_BYTES / 2, at))
            return 0;
        if (instruction.flow != FLOW_ON || !instruction.keeps_arguments)
            break;
    }
    return instruction.flow == FLOW_JUMP ? instruction.slot : 0;
}

Import destination_of(ElfFile *file, const Instruction *instruction)
{
    uint64_t slot = instruction->target ? stub_slot(file, instruction->target) : instruction->slot;
    const Import *import = slot ? elf_file_import(file, slot) : NULL;
    return import ? *import : (Import){NULL, instruction->target};
}
