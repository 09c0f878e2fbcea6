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

/* Adds `tally`, whose `place` is not set, for some code; with neither code nor call, at once. */
void places_add_tally(Places *places, code_t code, unsigned call, Tally tally);
void places_add_path(Places *places, code_t code, unsigned call, const Wire__CallPath *path);

/* Asks the reader about new code. Sites that take next to no time wait until `all` is asked. */
void places_describe(Places *places, bool all);

#endif
