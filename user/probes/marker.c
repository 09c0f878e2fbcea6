#include "user/probes/marker.h"

#include "user/clock.h"

/* Probes would distort a phase shorter than this, which only windows can see. */
#define SHORTEST_WINDOWED_PHASE_NS (200 * NS_PER_US)
#define FEWEST_WINDOWED_PHASES 4

/* Gaps this many times shorter than a site's long ones lie within one iteration. */
#define BURST_RATIO 8
#define SHORTEST_BURSTY_PHASE_NS (100 * NS_PER_US)

/* Among sites that take no time, the one that is passed most often wins. */
#define WORTH_OF_A_PASS_NS (50 * NS_PER_US)

/* A site has stopped when it has been quiet for this many of its gaps, and a moment more. */
#define QUIET_GAPS 4
#define QUIET_NS (2 * NS_PER_MS)

typedef struct {
    Site *site;
    double score;
    uint64_t gap_ns;
    bool steady;
} Candidate;

static Candidate rate(const Plan *plan, Site *site, bool steady, uint64_t now)
{
    uint64_t passes = 0, long_gap = site_long_gap_ns(site, &passes);
    uint64_t cycle = long_gap + site_weight_ns(site) / MAX(site->calls, 1);
    if (!passes || (steady && now - site->last_active_ns > QUIET_GAPS * cycle + QUIET_NS) ||
        (!steady && (long_gap < SHORTEST_WINDOWED_PHASE_NS || passes < FEWEST_WINDOWED_PHASES)))
        return (Candidate){site};
    Role role = api_role(plan->sites->objects->api, site->call);
    bool bursty = long_gap >= SHORTEST_BURSTY_PHASE_NS &&
                  4 * site_gaps_under(site, long_gap / BURST_RATIO) >= site->calls;
    double score = (double)(site_weight_ns(site) + passes * WORTH_OF_A_PASS_NS);
    score *= role == ROLE_BARRIER || role == ROLE_ALL_TO_ALL || role == ROLE_FENCE ? 2 : 1;
    /* A site that is always probed sees every phase. */
    return (Candidate){site, steady ? score * 4 : score, bursty ? long_gap / BURST_RATIO : 0,
                       steady};
}

static void choose(const Process *process, const Candidate *candidates, guint count)
{
    volatile struct rank *state = process->state;
    Candidate best = {0};
    for (guint at = 0; at < count; at++) {
        Candidate candidate = candidates[at];
        /* A change loses a phase, so the marker in place gets a head start. */
        if (candidate.site->code == state->marker.code &&
            candidate.site->call == state->marker.call)
            candidate.score *= 2;
        if (candidate.score > best.score &&
            g_hash_table_contains(candidate.site->ranks, GINT_TO_POINTER(process->rank)))
            best = candidate;
    }
    if (best.site)
        best.site->marks = true;
    state->marker_gap_ns = best.gap_ns;
    state->marker_unprobed = !best.steady;
    state->marker.code = best.site ? best.site->code : 0;
    state->marker.call = best.site ? best.site->call : CALL_NONE;
}

void markers_choose(const Plan *plan, const Job *job, bool steady_open)
{
    g_autoptr(GPtrArray) sites = sites_by_weight(plan->sites, plan->active_since_ns);
    g_autofree Candidate *candidates = g_new(Candidate, sites->len);
    uint64_t now = now_ns();
    FOR_EACH (Site, site, sites) {
        candidates[site_at] = rate(plan, site, steady_open && plan_is_steady(plan, site), now);
        site->marks = false;
    }
    bool follows_function = !job->objects->kernel->control->sets[SET_PHASE].tripped_ns;
    FOR_EACH (const Process, process, job->processes)
        if (!follows_function || !process->state->function_passes)
            choose(process, candidates, sites->len);
}
