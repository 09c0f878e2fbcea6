/* Each function's time over the ranks, with the waits that it causes, and the critical path. */
#ifndef APA_ANALYSIS_PROFILE_H
#define APA_ANALYSIS_PROFILE_H

#include "aggregator/analysis/analysis.h"

/* The user's own code in one function, or the calls that it makes to one MPI function. */
typedef struct {
    const Wire__Place *place;
    double mean_s, most_s; /* over the ranks */
    double caused_s;       /* of waiting, summed over the ranks */
    double critical_s;     /* on the critical path */
    double rank_s, largest_s;
} Function;

/* Of Function, by activity_key(). The delays must have been found. */
GHashTable *analysis_profile(const Analysis *analysis);

/* Of the function's imbalance, the share that is not in its ranks' totals. NaN if it has none. */
double function_moving_share(const Function *function, const Analysis *analysis);

#endif
