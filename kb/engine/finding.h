/* One problem at one place: who loses how much there, because of whom, and what to do. */
#ifndef APA_KB_FINDING_H
#define APA_KB_FINDING_H

#include "kb/engine/blame.h"
#include "kb/engine/matching.h"

typedef struct {
    const Rule *rule;
    GPtrArray *path; /* the rules that lead to it, from the most general to its own */
    GArray *sites;   /* of int64_t, the costliest first */
    GArray *ranks, *culprits;
    double lost_s, severity;
    double episode_severity; /* within its episodes; NaN if it has none worth telling */
    bool is_episodic;        /* most of it falls in them */
    double gain;             /* NaN if unknown */
    double margin_s;         /* half of the 95% interval */
    bool measured;
    GPtrArray *causes; /* the largest first */
    char *summary, *advice;
    GPtrArray *evidence; /* labels and values in turn */
} Finding;

/* Sums up the `losses` that `rule` claimed. NULL, with no error, if they are too small to report.
 */
Finding *finding_new(const Knowledge *knowledge, const Rule *rule, Facts *facts,
                     const GArray *losses, GHashTable *failures, GError **error);
void finding_free(Finding *finding);

#endif
