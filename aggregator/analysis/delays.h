/*
 * Finds the code behind a wait: the functions in which the rank that was waited for spent more
 * time than the waiters did, while the waiting went on. That is often not its hottest function.
 */
#ifndef APA_ANALYSIS_DELAYS_H
#define APA_ANALYSIS_DELAYS_H

#include "aggregator/analysis/analysis.h"

typedef struct {
    int culprit;
    const Wire__Place *place; /* the line of that function with the most extra time */
    gpointer key;             /* of its activity */
    double seconds;           /* of the waiting that it explains */
    double extra_s, blocked_share, offset_share;

    Part part; /* these three tell which waits it explains */
    int waited_for;
    double waited_s;
} Delay;

/* The waits of one part at one site, summed for each culprit: an array of Wait. */
GArray *site_waits(const Site *site, Part part);

/* Adds the Delays by which the late rank's own work explains its `own` share of `blame`. */
void delays_of_work(const Analysis *analysis, const Site *site, Wait blame, double own,
                    GArray *delays);

#endif
