/* Chooses for each rank the call site whose passes mark its iterations. */
#ifndef APA_PROBES_MARKER_H
#define APA_PROBES_MARKER_H

#include "user/probes/plan.h"

/* `steady_open` tells whether the budget lets the steady probes be there at present. */
void markers_choose(const Plan *plan, const Job *job, bool steady_open);

#endif
