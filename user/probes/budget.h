/* Keeps the account of what apa costs the job, and says what more it may spend. */
#ifndef APA_PROBES_BUDGET_H
#define APA_PROBES_BUDGET_H

#include "user/job/job.h"

/* Until this long after MPI_Init, the agent finds its way in the job; that is paid only once. */
#define BUDGET_START_NS (550 * NS_PER_MS)

typedef struct {
    double share; /* of the job's elapsed time */
    uint64_t spent_ns[WIRE__COST__START + 1];
    uint64_t elapsed_ns; /* while any rank ran */
    double tick_cost_ns; /* the job's loss for each tick */
    double steady_share; /* what steady probes have lately cost the busiest rank */
    double switch_share;
    double coupling; /* the job's loss for each nanosecond that hits take from every rank */
    uint64_t settled_ns, own_cpu_ns;
    unsigned ranks;
} Budget;

Budget budget_new(double share, uint64_t interrupt_ns);

/* Charges all that has happened since the last call, and adds it to `notes`. */
void budget_settle(Budget *budget, Job *job, uint64_t own_cpu_ns, Summary *notes);

/* Negative while apa is in debt. */
int64_t budget_credit_ns(const Budget *budget);

uint64_t budget_tick_period_ns(const Budget *budget);

/* The share of each rank's time that probe hits may take for good. */
double budget_probe_share(const Budget *budget);

bool budget_affords_switches(const Budget *budget);

#endif
