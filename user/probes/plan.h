/*
 * Decides which probes belong in which set. Functions that are called rarely stay probed; hot ones
 * are probed in windows, except at those of their sites that are slow.
 */
#ifndef APA_PROBES_PLAN_H
#define APA_PROBES_PLAN_H

#include "user/probes/sites.h"
#include "user/probes/targets.h"

typedef struct {
    Sites *sites;
    Targets *targets;
    bool hot[MAX_CALLS];
    bool rationed;
    uint64_t active_since_ns; /* sites that have been quiet since then are left out */
} Plan;

/* Picks the sites of hot functions that get probes of their own, for `share` of a rank's time. */
void plan_choose_slow_sites(Plan *plan, double share);

/* Returns the Probes of a set, and adds to `timed` each Site whose return they see. */
GArray *plan_probes(const Plan *plan, enum probe_set_id set, GPtrArray *timed);

/* The share of a rank's time that goes on those of the `timed` sites that the search has dropped.
 */
double plan_spared_share(const Plan *plan, const GPtrArray *timed);

/* Whether a wait is to be examined, which takes windows on the hot calls around it. */
bool plan_needs_all_calls(const Plan *plan);

/* Learns from the `hits`, which are probe cookies, that made a set trip. */
void plan_blame(Plan *plan, enum probe_set_id set, const union probe_cookie *hits, unsigned count,
                uint64_t lasted_ns);

/* Whether probes on the site's entry are there all the time. */
bool plan_is_steady(const Plan *plan, const Site *site);

#endif
