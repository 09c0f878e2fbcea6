/* Sets a late rank's time against its waiters', function by function, and finds what stands out. */
#ifndef APA_ANALYSIS_COMPARISON_H
#define APA_ANALYSIS_COMPARISON_H

#include "aggregator/analysis/delays.h"

typedef struct {
    GHashTable *functions, *lines;
    double tick_s;    /* the weight of one independent sample */
    double waited_s;  /* the waiting that the compared time led to */
    bool is_specific; /* it led to no other waiting */
} Comparison;

Comparison comparison_new(double tick_s, double waited_s, bool is_specific);
void comparison_clear(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

/* `weight` is 1 for the late rank's time, and negative for a waiter's. */
void comparison_add(Comparison *comparison, const Wire__Place *place, double weight, double seconds,
                    bool blocked);

/* Shares `blame` out as Delays. A waiter waited `each_waited_s`. False if nothing stands out. */
bool comparison_conclude(Comparison *comparison, Wait blame, double each_waited_s, GArray *delays);

#endif
