/* When the agent steps and reports: often at the start and after a change, and then ever less. */
#ifndef APA_USER_PACE_H
#define APA_USER_PACE_H

#include "user/probes/budget.h"

#define FIRST_STEP_NS (60 * NS_PER_MS)

typedef struct {
    uint64_t busy_since_ns; /* when the present ranks began */
    uint64_t reported_ns, onset_ns, step_due_ns;
    unsigned early_reports; /* that are still to come */
} Pace;

/* Ranks have begun, or all have ended. */
void pace_restart(Pace *pace);

/* Plans the next step, and returns the wait for it. */
uint64_t pace_next_step_ns(Pace *pace, const Budget *budget);

/* Whether this step is to report; if so, that is noted. */
bool pace_take_report(Pace *pace);

bool pace_is_starting(const Pace *pace);

/* Whether a change of behaviour gets early reports. If so, the next step may need planning anew. */
bool pace_take_onset(Pace *pace, const Budget *budget);
bool pace_step_is_late(const Pace *pace);

#endif
