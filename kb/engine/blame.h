/* The causes of the finding that is being worded: the delays behind its waits, by function. */
#ifndef APA_KB_BLAME_H
#define APA_KB_BLAME_H

#include "kb/engine/knowledge.h"

typedef struct {
    const Rule *rule;
    int64_t delay, code; /* the largest of its delays, and that one's place */
    GArray *ranks;
    double seconds, saving, share;
    char *summary, *advice;
    GPtrArray *evidence; /* labels and values in turn */
} Cause;

/* For the waits in `current_waits`, largest first. A cause that fails goes into `failures`. */
GPtrArray *causes_find(const Knowledge *knowledge, const Rule *problem, Facts *facts,
                       GHashTable *failures);

/* Words them, once `current_finding` is filled, and drops those that cannot be worded. */
void causes_word(GPtrArray *causes, Facts *facts, GHashTable *failures);

#endif
