/* How a place is named to a reader, with as much as is known of it. */
#ifndef APA_ANALYSIS_NAMING_H
#define APA_ANALYSIS_NAMING_H

#include "aggregator/summary/summary.h"

/* NULL for the wire format's empty text. */
const char *known(const char *text);
const char *file_name(const char *path);

/* "solve", or without symbols "libfoo.so+0x1a40". */
char *function_name(const Wire__Place *place);

/* "solve (solver.c:88)", or as much of that as is known. */
char *place_name(const Wire__Place *place);

/* "MPI_Send", or NULL for the user's own code. */
const char *call_name(const Wire__Place *place);

/* "MPI_Send, in solve (solver.c:88)", or for the user's own code its place. */
char *activity_name(const Wire__Place *place);

/* The same for all of a function's own lines, and for all its calls to one MPI function. */
gpointer activity_key(const Wire__Place *place);

#endif
