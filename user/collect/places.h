/*
 * The kernel names code by file offset; a summary names it by function and line. Tallies wait here
 * until the reader has described their code, and then go into the summary under its place.
 */
#ifndef APA_COLLECT_PLACES_H
#define APA_COLLECT_PLACES_H

#include "user/job/objects.h"

typedef struct Places Places;

Places *places_new(Objects *objects, Summary *summary);
void places_free(Places *places);

/* Adds `tally`, whose places are not set. A key with neither code nor call is no place. */
void places_add_tally(Places *places, CodeKey code, CodeKey via, Tally tally);
void places_add_path(Places *places, CodeKey code, const Wire__CallPath *path);

/* The code that has this place: an array of CodeKey, or NULL. */
const GPtrArray *places_code(const Places *places, uint64_t id);

/* Asks the reader about new code. Sites that take next to no time wait until `all` is asked. */
void places_describe(Places *places, bool all);

#endif
