#include "user/probes/governor.h"

#include "user/clock.h"
#include "user/probes/marker.h"

#include <errno.h>

/* Each figure is in seconds' worth of the budget: at 0.5%, 0.2 stands for 1 ms. */
#define STEADY_BURST_S 0.08
#define CONSTRUCTORS_BURST_S 2.0 /* they come in bunches, at the start */
#define SHORTEST_WINDOW_S 0.08
#define LONGEST_WINDOW_S 0.5
#define STEADY_DEBT_S 0.6 /* steady probes are reopened even in this much debt */

/* What it costs to open and close a link, and each probe in it for each process. */
#define LINK_COST_NS (300 * NS_PER_US)
#define PROBE_COST_NS (25 * NS_PER_US)

/* A window that ends sooner than this saw calls so fast that the probes distort them. */
#define DISTORTED_NS (10 * NS_PER_MS)
#define ALL_CALLS_NS (NS_PER_MS) /* and this soon, nothing else: not even a phase */
#define LONGEST_PAUSE_NS (30 * NS_PER_S)

/* Links are slow to close one by one, as when apa is killed, so a set is rebuilt after these. */
#define MAX_EXTENSIONS 6
#define SOON_MS 2U
#define LATEST_MS 500U
#define PAUSE_AFTER_FORK_NS (100 * NS_PER_MS)
#define LONG_PHASE_NS (200 * NS_PER_MS)
#define QUIET_SITE_NS (20 * NS_PER_S)

/* The steady set is rebuilt without the sites that the search has dropped, if it pays this soon. */
#define PAYS_WITHIN_NS (10 * NS_PER_S)

struct Governor {
    Job *job;
    Budget *budget;
    Plan plan;
    ProbeSet *sets[PROBE_SETS];
    GPtrArray *timed[PROBE_SETS]; /* of Site */
    uint64_t resume_ns[PROBE_SETS];
    uint64_t window_pause_ns;
    bool stopped, seeks_marker;
    guint soon;
    void (*refresh)(void *data);
    void *data;
};

/* These cannot be taken away and put back without a loss. */
static bool is_lasting(enum probe_set_id id)
{
    return id != SET_STEADY && id != SET_WINDOW;
}

static int64_t worth_ns(const Governor *governor, double seconds)
{
    return (int64_t)(governor->budget->share * seconds * NS_PER_S);
}

static bool is_deep_in_debt(const Governor *governor)
{
    return budget_credit_ns(governor->budget) < -worth_ns(governor, STEADY_DEBT_S);
}

static void settle_set(Governor *governor, enum probe_set_id id)
{
    uint64_t until = probe_set_measured_until(governor->sets[id]), ended = 0;
    FOR_EACH (const Process, process, governor->job->processes)
        if (process->began)
            ended = MAX(ended, process->state->ended_ns ? process->state->ended_ns : until);
    until = MIN(until, ended);
    FOR_EACH (Site, site, governor->timed[id])
        if (until > site->probed_since_ns[id]) {
            site->probed_ns += until - site->probed_since_ns[id];
            site->probed_since_ns[id] = until;
        }
}

void governor_settle(Governor *governor)
{
    settle_set(governor, SET_STEADY);
    settle_set(governor, SET_WINDOW);
}

static void close_set(Governor *governor, enum probe_set_id id)
{
    probe_set_close(governor->sets[id]);
    settle_set(governor, id);
    g_ptr_array_set_size(governor->timed[id], 0);
}

static void extend_set(Governor *governor, enum probe_set_id id, const GArray *wanted,
                       const GPtrArray *timed)
{
    ProbeSet *set = governor->sets[id];
    if (!probe_set_extend(set, wanted)) {
        summary_add_gap(governor->job->objects->notes,
                        "latencies, sizes and partners of some calls",
                        "the kernel refused their probes: %s", g_strerror(errno));
        return;
    }
    uint64_t since = MAX(now_ns(), set->meter->opened_ns);
    FOR_EACH (Site, site, timed)
        if (probe_set_is_open(set) && !g_ptr_array_find(governor->timed[id], site, NULL)) {
            site->probed_since_ns[id] = since;
            g_ptr_array_add(governor->timed[id], site);
        }
}

static int64_t cost_of_opening(const Governor *governor, const GArray *wanted)
{
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
    uint64_t ns = 0;
    for (guint at = 0; at < wanted->len; at++) {
        const Probe *probe = &g_array_index(wanted, Probe, at);
        ns += PROBE_COST_NS * (probe->pid ? 1 : governor->job->processes->len);
        g_hash_table_add(links, GSIZE_TO_POINTER(CODE(probe->pid, probe->object->id)));
    }
    return (int64_t)(ns + g_hash_table_size(links) * LINK_COST_NS);
}

/* Sets the meter, and says whether the set may be opened or extended now. */
static bool grant(Governor *governor, enum probe_set_id id, const GArray *wanted,
                  const GPtrArray *timed)
{
    const Budget *budget = governor->budget;
    ProbeSet *set = governor->sets[id];
    double share = budget_probe_share(budget);
    int64_t credit = budget_credit_ns(budget) - cost_of_opening(governor, wanted);
    if (is_lasting(id)) {
        probe_set_allow(
            set, share / 2,
            worth_ns(governor, id == SET_PHASE ? LONGEST_WINDOW_S : CONSTRUCTORS_BURST_S));
        return true;
    }
    if (id == SET_STEADY) {
        /* A burst is borne until it has cost as much as taking the probes away would. */
        int64_t burst =
            MAX(worth_ns(governor, STEADY_BURST_S), cost_of_opening(governor, wanted) / 3);
        probe_set_allow(set, share, MIN(burst, worth_ns(governor, LONGEST_WINDOW_S)));
        if (probe_set_is_open(set))
            credit = budget_credit_ns(budget);
        return !budget->ranks || credit > -worth_ns(governor, STEADY_DEBT_S);
    }
    if (probe_set_is_open(set))
        return credit > 0;
    int64_t burst = (int64_t)((double)credit / budget->coupling);
    int64_t shortest = worth_ns(governor, SHORTEST_WINDOW_S);
    int64_t longest = governor->window_pause_ns ? shortest : worth_ns(governor, LONGEST_WINDOW_S);
    probe_set_allow(set, MAX(share - budget->steady_share, share / 8),
                    CLAMP(burst, shortest, longest));
    /* Without a first window, hot sites stay unexplained unless the steady probes told all. */
    return burst >= shortest || (!set->meter->generation && budget->elapsed_ns > NS_PER_S / 6 &&
                                 (!timed->len || !site_is_rapid(timed->pdata[0])));
}

static void update_set(Governor *governor, enum probe_set_id id)
{
    ProbeSet *set = governor->sets[id];
    if (now_ns() < governor->resume_ns[id] || (probe_set_is_open(set) && set->meter->tripped_ns))
        return;
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    g_autoptr(GArray) wanted = plan_probes(&governor->plan, id, timed);
    bool is_pointless = id == SET_WINDOW && !timed->len && !plan_needs_all_calls(&governor->plan);
    if (!wanted->len || is_pointless || !grant(governor, id, wanted, timed))
        return;
    bool is_complete = true;
    for (guint at = 0; at < wanted->len; at++)
        is_complete &= g_hash_table_contains(set->armed, &g_array_index(wanted, Probe, at));
    bool is_wasteful = id == SET_STEADY &&
                       plan_spared_share(&governor->plan, governor->timed[id]) * PAYS_WITHIN_NS >
                           2 * (double)cost_of_opening(governor, wanted);
    if ((is_wasteful || (!is_complete && set->extensions > MAX_EXTENSIONS)) && !is_lasting(id) &&
        probe_set_is_open(set)) {
        if (governor->budget->ranks &&
            budget_credit_ns(governor->budget) < cost_of_opening(governor, wanted))
            return;
        close_set(governor, id);
    }
    extend_set(governor, id, wanted, timed);
}

static void tell_kernel_of_hot_functions(const Governor *governor)
{
    governor->job->objects->kernel->control->has_hot_functions =
        memchr(governor->plan.hot, true, sizeof governor->plan.hot) != NULL;
}

static void update(Governor *governor)
{
    bool any_alive = false;
    FOR_EACH (const Process, process, governor->job->processes)
        any_alive |= !process->gone;
    uint64_t now = now_ns();
    governor->plan.active_since_ns = now > QUIET_SITE_NS ? now - QUIET_SITE_NS : 0;
    if (governor->stopped)
        return;
    plan_choose_slow_sites(&governor->plan, budget_probe_share(governor->budget));
    if (!is_deep_in_debt(governor))
        sites_place(governor->plan.sites);
    for (enum probe_set_id id = 0; id < PROBE_SETS; id++) {
        if (any_alive)
            update_set(governor, id);
        else
            close_set(governor, id);
    }
    /* Another program may follow, with other habits. */
    if (!any_alive)
        memset(governor->plan.hot, 0, sizeof governor->plan.hot);
    tell_kernel_of_hot_functions(governor);
    if (!targets_are_all(governor->plan.targets))
        summary_add_gap(governor->job->objects->notes, "calls of most ranks",
                        "other processes use the same files, so only a few ranks were probed; "
                        "samples cover them all");
}

static gboolean on_soon(gpointer data)
{
    Governor *governor = data;
    governor->soon = 0;
    if (!governor->seeks_marker) {
        update(governor);
        return G_SOURCE_REMOVE;
    }
    governor->seeks_marker = false;
    governor->refresh(governor->data);
    governor_step(governor);
    return G_SOURCE_REMOVE;
}

/* News comes in bunches, and each extension costs links: wait the longer, the more there were. */
void governor_reconsider(Governor *governor)
{
    unsigned delay_ms = SOON_MS << MIN(governor->sets[SET_STEADY]->extensions, 8);
    if (!governor->soon && !governor->stopped)
        governor->soon = g_timeout_add(governor->budget->ranks ? MIN(delay_ms, LATEST_MS) : SOON_MS,
                                       on_soon, governor);
}

static void on_placed(void *governor)
{
    update(governor);
}

static void note_trip(Summary *notes, enum probe_set_id id)
{
    if (id == SET_PHASE)
        summary_add_gap(notes, "the phases of --phase",
                        "that function is called too often to probe within the budget");
    else
        summary_add_gap(notes,
                        id == SET_HANDLES ? "some derived types and persistent requests"
                                          : "the members of some communicators",
                        "the job makes them too often to follow within the budget");
}

static void on_tripped(Governor *governor, enum probe_set_id id, const Process *process)
{
    ProbeSet *set = governor->sets[id];
    if (!probe_set_is_open(set) || !set->meter->tripped_ns)
        return;
    close_set(governor, id);
    uint64_t opened = set->meter->opened_ns, tripped = set->meter->tripped_ns;
    uint64_t lasted = tripped > opened ? tripped - opened : 0;
    if (process)
        plan_blame(&governor->plan, id, (const void *)process->state->recent_hits[id],
                   MIN(process->state->hit_count[id], RECENT_HITS), lasted);
    tell_kernel_of_hot_functions(governor);
    if (id == SET_WINDOW) {
        /* On calls that they distort, more windows only show whether the sizes change. */
        uint64_t pause = governor->budget->elapsed_ns / (lasted < ALL_CALLS_NS ? 1 : 8);
        governor->window_pause_ns =
            lasted < DISTORTED_NS ? CLAMP(pause, NS_PER_S / 2, LONGEST_PAUSE_NS) : 0;
        governor->resume_ns[id] = tripped + governor->window_pause_ns;
    } else if (id == SET_STEADY) {
        governor->refresh(governor->data);
        governor_reconsider(governor);
    } else {
        governor->resume_ns[id] = id == SET_PHASE ? UINT64_MAX : tripped + LONGEST_PAUSE_NS;
        note_trip(governor->job->objects->notes, id);
    }
}

/* Steps are far apart by the time that a long iteration comes round again. */
static bool may_mark_long_phases(const Governor *governor, const struct notice *notice)
{
    const Process *process = job_process_by_serial(governor->job, notice->serial);
    return notice->kind == NOTICE_SITE_REPEATED && process && !process->state->marker.code &&
           now_ns() - process->state->began_ns > LONG_PHASE_NS &&
           budget_credit_ns(governor->budget) > 0;
}

void governor_take_notice(Governor *governor, const struct notice *notice)
{
    switch (notice->kind) {
    case NOTICE_TRIPPED:
        on_tripped(governor, notice->detail % PROBE_SETS,
                   job_process_by_serial(governor->job, notice->serial));
        break;
    case NOTICE_OUTSIDER:
        governor->plan.targets->shared = true;
        for (enum probe_set_id id = 0; id < PROBE_SETS; id++)
            close_set(governor, id);
        governor_reconsider(governor);
        break;
    case NOTICE_FORKED: /* closing a link takes its breakpoints out of the child too */
        for (enum probe_set_id id = SET_STEADY; id <= SET_WINDOW; id++) {
            close_set(governor, id);
            governor->resume_ns[id] = governor->budget->ranks ? now_ns() + PAUSE_AFTER_FORK_NS : 0;
        }
        break;
    default:
        governor->seeks_marker |= may_mark_long_phases(governor, notice);
        if (sites_take_notice(governor->plan.sites, notice) || governor->seeks_marker)
            governor_reconsider(governor);
    }
}

void governor_step(Governor *governor)
{
    /* A trip's notice can be lost when the ring is full. */
    for (enum probe_set_id id = 0; id < PROBE_SETS; id++)
        on_tripped(governor, id, NULL);
    update(governor);
    markers_choose(&governor->plan, governor->job, probe_set_is_open(governor->sets[SET_STEADY]));
}

void governor_stop(Governor *governor)
{
    governor->stopped = true;
    g_clear_handle_id(&governor->soon, g_source_remove);
    for (enum probe_set_id id = 0; id < PROBE_SETS; id++)
        close_set(governor, id);
}

Sites *governor_sites(const Governor *governor)
{
    return governor->plan.sites;
}

Governor *governor_new(Job *job, Budget *budget, void (*refresh)(void *data), void *data)
{
    Kernel *kernel = job->objects->kernel;
    Governor *governor = g_new(Governor, 1);
    *governor = (Governor){job,
                           budget,
                           {sites_new(job->objects, on_placed, governor), targets_new(job)},
                           .stopped = !kernel->control->trap_ns,
                           .refresh = refresh,
                           .data = data};
    for (enum probe_set_id id = 0; id < PROBE_SETS; id++) {
        governor->sets[id] = probe_set_new(kernel, id);
        governor->timed[id] = g_ptr_array_new();
    }
    if (governor->stopped)
        summary_add_gap(job->objects->notes, "latencies, sizes and partners of calls",
                        "this kernel has no uprobe_multi links, which came with Linux 6.6");
    return governor;
}

void governor_free(Governor *governor)
{
    g_clear_handle_id(&governor->soon, g_source_remove);
    for (enum probe_set_id id = 0; id < PROBE_SETS; id++) {
        probe_set_free(governor->sets[id]);
        g_ptr_array_unref(governor->timed[id]);
    }
    targets_free(governor->plan.targets);
    sites_free(governor->plan.sites);
    g_free(governor);
}
