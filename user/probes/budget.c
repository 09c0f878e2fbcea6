#include "user/probes/budget.h"

#include "user/clock.h"

#define BASE_PERIOD_NS 10300000 /* 97 Hz */
#define TYPICAL_SAMPLE_NS 4000

/* Shares of the budget. What is not used covers the errors of the accounting. */
#define USED 0.9
#define MOST_FOR_TICKS 0.5
#define MOST_FOR_SWITCHES 0.3
#define KEPT_FOR_AGENT 0.1
#define LEAST_FOR_PROBES 0.1

/* Lent at the start, so that a short job is diagnosed too; in seconds' worth of the budget. */
#define ADVANCE_S 1.0

/* Ticks fall together, but ranks that exchange messages at that moment still lose in turn. */
#define TICK_COUPLING 1.25

/* Hits fall at different moments, but the critical path runs through few ranks in each step. */
#define PROBE_COUPLING 2U

Budget budget_new(double share, uint64_t interrupt_ns)
{
    return (Budget){share, .tick_cost_ns = (double)(interrupt_ns + TYPICAL_SAMPLE_NS) * TICK_COUPLING};
}

static void charge(Budget *budget, Wire__Cost source, uint64_t ns, Summary *notes)
{
    budget->spent_ns[source] += ns;
    summary_add(notes, (Tally){KIND(COST), NO_RANK, .index = source, .sum = ns});
}

static uint64_t take_growth(uint64_t *seen, uint64_t total)
{
    uint64_t growth = total - *seen;
    *seen = total;
    return growth;
}

void budget_settle(Budget *budget, Job *job, uint64_t own_cpu_ns, Summary *notes)
{
    uint64_t now = now_ns(), from = now, until = 0, steady = 0;
    uint64_t sum[COST_SOURCES] = {0}, most[COST_SOURCES] = {0};
    FOR_EACH (Process, process, job->processes) {
        volatile const struct rank *state = process->state;
        if (!process->began)
            continue;
        for (int source = 0; source < COST_SOURCES; source++) {
            uint64_t ns = take_growth(&process->cost_ns[source], state->cost_ns[source]);
            sum[source] += ns;
            most[source] = MAX(most[source], ns);
        }
        uint64_t own = take_growth(&process->steady_cost_ns, state->steady_cost_ns);
        steady = MAX(steady, own);
        from = MIN(from, MAX(state->began_ns, budget->settled_ns));
        until = MAX(until, state->ended_ns ? state->ended_ns : now);
    }
    /* The agent's work before MPI_Init and after MPI_Finalize is the job's start and end. */
    uint64_t agent = take_growth(&budget->own_cpu_ns, MAX(own_cpu_ns, budget->own_cpu_ns));
    bool was_running = budget->ranks > 0;
    budget->ranks = job_running_ranks(job);
    budget->settled_ns = now;
    if (until <= from)
        return;
    uint64_t elapsed = until - from;
    uint64_t ticks = MIN(sum[COST_TICKS], (uint64_t)((double)most[COST_TICKS] * TICK_COUPLING));
    uint64_t switches = MIN(sum[COST_SWITCHES], most[COST_SWITCHES] * PROBE_COUPLING);
    budget->elapsed_ns += elapsed;
    charge(budget, WIRE__COST__TICKS, ticks, notes);
    charge(budget, WIRE__COST__SWITCHES, switches, notes);
    charge(budget, WIRE__COST__PROBES, MIN(sum[COST_PROBES], most[COST_PROBES] * PROBE_COUPLING), notes);
    charge(budget, WIRE__COST__AGENT, was_running ? agent : 0, notes);

    /* Each figure follows the last second or so. */
    double weight = MIN(1, seconds_of(elapsed));
    double period = (double)job->objects->kernel->control->period_ns;
    budget->tick_cost_ns += weight * ((double)ticks * period / (double)elapsed - budget->tick_cost_ns);
    budget->steady_share += weight * ((double)steady / (double)elapsed - budget->steady_share);
    budget->switch_share += weight * ((double)switches / (double)elapsed - budget->switch_share);
}

int64_t budget_credit_ns(const Budget *budget)
{
    double credit = budget->share * (USED * (double)budget->elapsed_ns + ADVANCE_S * NS_PER_S);
    for (size_t source = 0; source < G_N_ELEMENTS(budget->spent_ns); source++)
        credit -= (double)budget->spent_ns[source];
    /* The advance is paid back as the job goes on. */
    return (int64_t)(credit - budget->share * MIN(ADVANCE_S * NS_PER_S, (double)budget->elapsed_ns / 4));
}

uint64_t budget_tick_period_ns(const Budget *budget)
{
    double affordable = budget->tick_cost_ns / (budget->share * MOST_FOR_TICKS);
    return (uint64_t)CLAMP(affordable, BASE_PERIOD_NS, NS_PER_S);
}

unsigned budget_probe_coupling(const Budget *budget)
{
    return budget->ranks == 1 ? 1 : PROBE_COUPLING;
}

double budget_probe_share(const Budget *budget)
{
    double ticks = budget->tick_cost_ns / (double)budget_tick_period_ns(budget);
    double left = budget->share * (USED - KEPT_FOR_AGENT) - ticks - budget->switch_share;
    return MAX(left, budget->share * LEAST_FOR_PROBES) / budget_probe_coupling(budget);
}

bool budget_affords_switches(const Budget *budget)
{
    return budget->switch_share <= budget->share * MOST_FOR_SWITCHES;
}
