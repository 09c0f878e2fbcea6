#include "user/probes/budget.h"

#include "user/clock.h"

#define BASE_PERIOD_NS 10300000 /* 97 Hz */
#define TYPICAL_SAMPLE_NS 4000

/* Shares of the budget. What is not used covers the errors of the accounting. */
#define USED 0.9
#define MOST_FOR_TICKS 0.38
#define LEAST_FOR_TICKS 0.3 /* while in debt */
#define MOST_FOR_SWITCHES 0.3
#define KEPT_FOR_AGENT 0.1
#define KEPT_FOR_EARLY_AGENT 0.25 /* in the first seconds, when it reports often */
#define EARLY_NS (8 * NS_PER_S)
#define LEAST_FOR_PROBES 0.25

/* Lent at the start, so that a short job is diagnosed too; in seconds' worth of the budget. */
#define ADVANCE_S 0.4

/*
 * A rank that never waits is the critical path, and what the others lose they would have waited
 * anyway. Ranks that all wait take turns, so their losses add, though a chain of messages runs
 * through few of them in each step. Aligned ticks add half as much.
 */
#define LOOSE_COUPLING 1.1
#define TIGHT_COUPLING 2.0

static double tick_coupling(const Budget *budget, bool staggered)
{
    return staggered ? budget->coupling : (1 + budget->coupling) / 2;
}

Budget budget_new(double share, uint64_t interrupt_ns)
{
    return (Budget){share, .tick_cost_ns = (double)(interrupt_ns + TYPICAL_SAMPLE_NS),
                    .coupling = LOOSE_COUPLING};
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

/* What the ranks' running totals have gained since they were last looked at. */
typedef struct {
    uint64_t sum[COST_SOURCES], most[COST_SOURCES];
    uint64_t most_steady, least_mpi;
    uint64_t from_ns, until_ns;
} Growth;

static Growth take_ranks_growth(const Job *job, uint64_t since, uint64_t now)
{
    Growth growth = {.least_mpi = UINT64_MAX, .from_ns = now};
    FOR_EACH (Process, process, job->processes) {
        volatile const struct rank *state = process->state;
        if (!process->began)
            continue;
        for (int source = 0; source < COST_SOURCES; source++) {
            uint64_t ns = take_growth(&process->cost_ns[source], state->cost_ns[source]);
            growth.sum[source] += ns;
            growth.most[source] = MAX(growth.most[source], ns);
        }
        uint64_t steady = take_growth(&process->steady_cost_ns, state->steady_cost_ns);
        uint64_t mpi = take_growth(&process->mpi_ns, state->mpi_ns);
        growth.most_steady = MAX(growth.most_steady, steady);
        growth.least_mpi = MIN(growth.least_mpi, mpi);
        growth.from_ns = MIN(growth.from_ns, MAX(state->began_ns, since));
        growth.until_ns = MAX(growth.until_ns, state->ended_ns ? state->ended_ns : now);
    }
    return growth;
}

static uint64_t job_loss(const Growth *growth, enum cost_source source, double coupling)
{
    return MIN(growth->sum[source], (uint64_t)((double)growth->most[source] * coupling));
}

/* Each figure follows the last half second or so. */
static void follow(double *figure, double value, double elapsed_ns)
{
    *figure += MIN(1, 2 * elapsed_ns / NS_PER_S) * (value - *figure);
}

void budget_settle(Budget *budget, Job *job, uint64_t own_cpu_ns, Summary *notes)
{
    uint64_t now = now_ns();
    Growth growth = take_ranks_growth(job, budget->settled_ns, now);
    uint64_t agent = take_growth(&budget->own_cpu_ns, MAX(own_cpu_ns, budget->own_cpu_ns));
    uint64_t running_ns = budget->elapsed_ns + (budget->ranks ? now - budget->settled_ns : 0);
    if (running_ns < BUDGET_START_NS || job->objects->kernel->control->tables_awaited)
        charge(budget, WIRE__COST__START, agent, notes);
    else if (budget->ranks)
        charge(budget, WIRE__COST__AGENT, agent, notes);
    budget->ranks = job_running_ranks(job);
    budget->settled_ns = now;
    if (growth.until_ns <= growth.from_ns)
        return;
    budget->elapsed_ns += growth.until_ns - growth.from_ns;
    double elapsed = (double)(growth.until_ns - growth.from_ns);
    double coupling = MIN(TIGHT_COUPLING, LOOSE_COUPLING + 2 * (double)growth.least_mpi / elapsed);
    follow(&budget->coupling, coupling, elapsed);
    uint64_t ticks =
        job_loss(&growth, COST_TICKS,
                 tick_coupling(budget, job->objects->kernel->control->has_hot_functions));
    uint64_t switches = job_loss(&growth, COST_SWITCHES, coupling);
    charge(budget, WIRE__COST__TICKS, ticks, notes);
    charge(budget, WIRE__COST__SWITCHES, switches, notes);
    charge(budget, WIRE__COST__PROBES, job_loss(&growth, COST_PROBES, coupling), notes);

    double period = (double)job->objects->kernel->control->period_ns;
    follow(&budget->tick_cost_ns, (double)ticks * period / elapsed, elapsed);
    follow(&budget->steady_share, (double)growth.most_steady / elapsed, elapsed);
    follow(&budget->switch_share, (double)switches / elapsed, elapsed);
}

int64_t budget_credit_ns(const Budget *budget)
{
    double credit = budget->share * (USED * (double)budget->elapsed_ns + ADVANCE_S * NS_PER_S);
    for (Wire__Cost source = 0; source <= WIRE__COST__AGENT; source++)
        credit -= (double)budget->spent_ns[source];
    /* The advance is paid back as the job goes on. */
    return (int64_t)(credit -
                     budget->share * MIN(ADVANCE_S * NS_PER_S, (double)budget->elapsed_ns / 8));
}

/* As a negative share of the time to come. */
static double repayment(const Budget *budget)
{
    return MIN(0, (double)budget_credit_ns(budget) / EARLY_NS);
}

uint64_t budget_tick_period_ns(const Budget *budget)
{
    double share = budget->share * MOST_FOR_TICKS + repayment(budget);
    double affordable = budget->tick_cost_ns / MAX(share, budget->share * LEAST_FOR_TICKS);
    return (uint64_t)CLAMP(affordable, BASE_PERIOD_NS, NS_PER_S);
}

double budget_probe_share(const Budget *budget)
{
    double ticks = budget->tick_cost_ns / (double)budget_tick_period_ns(budget);
    double kept = budget->elapsed_ns < EARLY_NS ? KEPT_FOR_EARLY_AGENT : KEPT_FOR_AGENT;
    double left = budget->share * (USED - kept) - ticks - budget->switch_share;
    left += repayment(budget);
    return MAX(left, budget->share * LEAST_FOR_PROBES) / budget->coupling;
}

bool budget_affords_switches(const Budget *budget)
{
    return budget->switch_share <= budget->share * MOST_FOR_SWITCHES;
}
