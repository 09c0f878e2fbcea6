/* Opens and closes the sets of probes, as far as the budget allows. */
#ifndef APA_PROBES_GOVERNOR_H
#define APA_PROBES_GOVERNOR_H

#include "user/probes/budget.h"
#include "user/probes/plan.h"

typedef struct Governor Governor;

/* `refresh` must bring the sites and the budget up to date. */
Governor *governor_new(Job *job, Budget *budget, void (*refresh)(void *data), void *data);
void governor_free(Governor *governor);

Sites *governor_sites(const Governor *governor);

void governor_take_notice(Governor *governor, const struct notice *notice);

/* Brings the probes in line with the job's processes and sites, soon. */
void governor_reconsider(Governor *governor);

/* The regular step, with fresh sites and budget: picks markers and opens what can be afforded. */
void governor_step(Governor *governor);

/* Adds to each site's `probed_ns` the time for which it has been timed. */
void governor_settle(Governor *governor);

/* Takes every probe away for good. */
void governor_stop(Governor *governor);

#endif
