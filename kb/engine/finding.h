/* One problem at one place: who loses how much there, because of whom, and what to do. */
#ifndef APA_KB_FINDING_H
#define APA_KB_FINDING_H

#include "kb/engine/knowledge.h"

typedef struct {
    const Rule *rule;
    int64_t code; /* the place, as the facts name it */
    GArray *ranks;
    double share;
    char *summary, *advice;
} Cause;

typedef struct {
    const Rule *rule;
    GArray *sites; /* of int64_t, the costliest first */
    GArray *ranks, *culprits;
    double lost_s, severity;
    double gain;     /* NaN if unknown */
    double margin_s; /* half of the 95% interval */
    bool measured;
    GPtrArray *causes; /* the largest first */
    char *summary, *advice;
} Finding;

/* A row of the view `losses`. */
typedef struct {
    int64_t loss, site;
    int rank;
    double seconds, variance, measured_s;
} Loss;

/* Sums up the `losses` that `rule` claimed. NULL, with no error, if they are too small to report.
 */
Finding *finding_new(const Knowledge *knowledge, const Rule *rule, Facts *facts, GArray *losses,
                     GError **error);
void finding_free(Finding *finding);

#endif
