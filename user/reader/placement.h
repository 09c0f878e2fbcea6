/*
 * Chooses the instructions to probe. A probe inside an instruction corrupts the job, so every
 * choice comes from decoding a whole function from its start, and doubt means no probe.
 */
#ifndef APA_READER_PLACEMENT_H
#define APA_READER_PLACEMENT_H

#include "user/reader/elf_file.h"
#include "user/x86/instructions.h"

/* The instructions of the function around `address`; none if any of it does not decode. */
GArray *listing_at(ElfFile *file, uint64_t address);

/* The call whose last byte is at `address`, or NULL. */
const Instruction *listing_call(const GArray *listing, uint64_t address);

/* Where a probe still sees the function's arguments and return address, or NULL. */
const Instruction *place_at_entry(const GArray *listing);

/* Where a probe sees `call` return, at the least cost, or NULL. */
const Instruction *place_after(const GArray *listing, const Instruction *call);

/* Where a call or jump leads, through the PLT or the GOT too. Either part may be unknown. */
Import destination_of(ElfFile *file, const Instruction *instruction);

#endif
