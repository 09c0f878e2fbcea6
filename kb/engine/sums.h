/* Seconds by rank or by site, and the ranks that stand out among them. */
#ifndef APA_KB_SUMS_H
#define APA_KB_SUMS_H

#include "kb/base.h"

typedef struct {
    int64_t key;
    double seconds;
} Sum;

GHashTable *sums_new(void);
void sums_add(GHashTable *sums, int64_t key, double seconds);

/* An array of Sum. */
GArray *sums_largest_first(GHashTable *sums);

/* The ranks that stand out, in rising order; and if it is asked for, their mean. */
GArray *sums_named_ranks(GHashTable *by_rank, double *mean_s);

#endif
