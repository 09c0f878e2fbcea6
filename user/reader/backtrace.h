/* Unwinds a snapshot of a stack with libunwind, which knows all of DWARF's rules. */
#ifndef APA_READER_BACKTRACE_H
#define APA_READER_BACKTRACE_H

#include "user/reader/reader.pb-c.h"
#include "user/reader/shelf.h"

/* The address of each frame, as uint64_t, as far as unwind information and the snapshot reach. */
GArray *backtrace_of(Shelf *shelf, const Reader__Snapshot *snapshot);

const Reader__Mapping *snapshot_mapping(const Reader__Snapshot *snapshot, uint64_t address);

#endif
