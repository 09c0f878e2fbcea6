/* Turns code, as the kernel names it, into a place that a person can find. */
#ifndef APA_READER_DESCRIBE_H
#define APA_READER_DESCRIBE_H

#include "user/reader/reader.pb-c.h"
#include "user/reader/shelf.h"

/* A copy of `value` that is freed with `memory`, an array that frees its items. */
#define KEEP(memory, value) keep(memory, g_memdup2(&(value), sizeof(value)))

static inline void *keep(GPtrArray *memory, void *block)
{
    g_ptr_array_add(memory, block);
    return block;
}

/* Both results live as long as `memory` and the shelf do. */
Wire__Place *describe_place(Shelf *shelf, const Reader__Code *code, GPtrArray *memory);
Wire__Frame *describe_frame(Source source, GPtrArray *memory);

#endif
