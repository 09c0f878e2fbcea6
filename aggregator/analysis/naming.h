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

#endif
