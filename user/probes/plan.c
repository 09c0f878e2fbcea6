#include "user/probes/plan.h"

#define MAX_STEADY_SITES 48
#define MAX_WINDOW_SITES 8

/* A site of a hot function gets probes of its own if it takes this long, and they can be paid. */
#define SLOW_SITE_NS (25 * NS_PER_MS)
#define TYPICAL_PROGRAM_NS 1200

/* A function is to blame for a trip if it has one in this many of the last hits. */
#define BLAME_ONE_IN 10

/* A function that did not show among the last hits of a window this long is no longer hot. */
#define COOLING_NS (500 * NS_PER_MS)

/* The share of a rank's time that two probes on the site would take, as far as its rate is known.
 */
static double cost_of_timing(const Plan *plan, const Site *site)
{
    uint64_t gaps = 0, gaps_ns = 0;
    for (int bucket = 0; bucket < GAP_BUCKETS; bucket++) {
        gaps += site->gaps[bucket].count;
        gaps_ns += site->gaps[bucket].sum;
    }
    volatile const struct control *control = plan->sites->objects->kernel->control;
    double pair_ns = control->trap_ns +
                     (site->after.stepped ? control->step_ns : control->trap_ns) +
                     2 * TYPICAL_PROGRAM_NS;
    return gaps ? pair_ns * (double)gaps / (double)(gaps_ns + site->timed_ns + 1) : 0;
}

double plan_spared_share(const Plan *plan, const GPtrArray *timed)
{
    double share = 0;
    FOR_EACH (const Site, site, timed)
        share += site_is_spared(site) ? cost_of_timing(plan, site) / 2 : 0;
    return share;
}

void plan_choose_slow_sites(Plan *plan, double share)
{
    g_autoptr(GPtrArray) sites = sites_by_weight(plan->sites, plan->active_since_ns);
    FOR_EACH (Site, site, sites) {
        double cost = cost_of_timing(plan, site);
        /* One that is armed stays so, since it cannot be taken out of its set alone. */
        site->slow = plan->hot[site->call] && site->on_call.offset && !site->hot &&
                     !site_is_spared(site) &&
                     (site->slow || (site->sampled_ns >= SLOW_SITE_NS && cost <= share));
        share -= site->slow ? cost : 0;
    }
}

bool plan_is_steady(const Plan *plan, const Site *site)
{
    return !plan->hot[site->call] || site->slow;
}

/* Constructors run before any suspicion, so they are probed from the start. */
static enum probe_set_id set_of_constructor(const Object *object, const Call *call)
{
    if (call->makes == MAKING_REQUEST)
        return SET_HANDLES;
    if (call->makes ? call->makes < MAKING_TYPE : call->role != ROLE_LOCAL)
        return SET_LIFETIME;
    return object->abi && !object->abi->size_at ? SET_HANDLES : PROBE_SETS;
}

static enum probe_set_id set_of_function(const Plan *plan, const Object *object, unsigned number)
{
    const Call *call = api_call(object->objects->api, number);
    if (!call)
        return SET_PHASE;
    if (call->role == ROLE_INIT || call->role == ROLE_FINALIZE)
        return SET_LIFETIME;
    if (!object->objects->calls_used[number])
        return PROBE_SETS;
    if (call_tends_handles(call))
        return set_of_constructor(object, call);
    /* Once probes must be rationed, a collective that no one has called can wait for a sample. */
    if (plan->rationed && role_is_collective(call->role) && !plan->sites->called[number])
        return PROBE_SETS;
    return plan->hot[number] ? SET_WINDOW : SET_STEADY;
}

static enum probe_kind kind_of_probe(const Api *api, const FunctionProbe *probe)
{
    if (!probe->at_return)
        return probe->call ? PROBE_FUNCTION : PROBE_PHASE;
    return api_role(api, probe->call) == ROLE_INIT ? PROBE_BEGUN : PROBE_MADE;
}

static void add_functions(const Plan *plan, enum probe_set_id set, GArray *wanted)
{
    const Objects *objects = plan->sites->objects;
    FOR_EACH (const Object, object, objects->by_id) {
        /* Clones and overloads of the phase's function all go by the place of the first. */
        uint32_t phase = 0;
        for (guint at = 0; at < object->probes->len; at++) {
            const FunctionProbe *probe = &g_array_index(object->probes, FunctionProbe, at);
            phase = phase || probe->call ? phase : probe->offset;
            union probe_cookie cookie = {.site_offset = probe->call ? 0 : phase,
                                         .site_object = probe->call ? 0 : object->id,
                                         .call = probe->call,
                                         .kind = kind_of_probe(objects->api, probe),
                                         .stepped = probe->stepped};
            if (set_of_function(plan, object, probe->call) == set)
                targets_add(plan->targets, wanted, (Probe){object, 0, probe->offset, cookie});
        }
    }
}

static void add_site_probe(const Plan *plan, const Site *site, SiteProbe probe,
                           enum probe_kind kind, GArray *wanted)
{
    union probe_cookie cookie = {.site_offset = CODE_OFFSET(site->code),
                                 .site_object = CODE_OBJECT(site->code),
                                 .call = site->call,
                                 .kind = kind,
                                 .stepped = probe.stepped};
    const Object *object = objects_get(plan->sites->objects, CODE_OBJECT(site->code));
    targets_add(plan->targets, wanted, (Probe){object, 0, probe.offset, cookie});
}

GArray *plan_probes(const Plan *plan, enum probe_set_id set, GPtrArray *timed)
{
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(Probe));
    add_functions(plan, set, wanted);
    g_autoptr(GPtrArray) sites = sites_by_weight(plan->sites, plan->active_since_ns);
    FOR_EACH (Site, site, sites) {
        if (timed->len == (set == SET_STEADY ? MAX_STEADY_SITES : MAX_WINDOW_SITES))
            break;
        if (!site->after.offset || set != (plan_is_steady(plan, site) ? SET_STEADY : SET_WINDOW) ||
            (set == SET_WINDOW && !site->sampled) || site_is_spared(site))
            continue;
        if (set == SET_STEADY && plan->hot[site->call])
            add_site_probe(plan, site, site->on_call, PROBE_SITE, wanted);
        add_site_probe(plan, site, site->after, PROBE_RETURN, wanted);
        g_ptr_array_add(timed, site);
    }
    return wanted;
}

bool plan_needs_all_calls(const Plan *plan)
{
    FOR_EACH_VALUE (const Site, site, plan->sites->all)
        if (site->last_active_ns >= plan->active_since_ns && site->waited_ns >= SLOW_SITE_NS &&
            !(site->dropped & MEASURE_PARTNER))
            return true;
    return false;
}

void plan_blame(Plan *plan, enum probe_set_id set, const union probe_cookie *hits, unsigned count,
                uint64_t lasted_ns)
{
    if (set != SET_STEADY && set != SET_WINDOW)
        return;
    plan->rationed = true;
    unsigned entries[MAX_CALLS] = {0}, returns[MAX_CALLS] = {0}, most = 0;
    for (unsigned at = 0; at < count; at++) {
        unsigned call = hits[at].call;
        (hits[at].kind == PROBE_RETURN ? returns : entries)[call]++;
        most = MAX(most, entries[call] + returns[call]);
    }
    for (unsigned call = 0; set == SET_WINDOW && lasted_ns >= COOLING_NS && call < MAX_CALLS;
         call++)
        plan->hot[call] &= entries[call] > 0;
    for (unsigned at = 0; at < count; at++) {
        unsigned call = hits[at].call, own = entries[call] + returns[call];
        if (own < most && own * BLAME_ONE_IN < count)
            continue;
        Site *site =
            sites_find(plan->sites, CODE(hits[at].site_object, hits[at].site_offset), call);
        /* Other paths lead through the instruction after the call, and they are the hot ones. */
        bool strays = returns[call] > 2 * entries[call] + 2;
        if (hits[at].kind == PROBE_RETURN && strays && site)
            site->after = (SiteProbe){0};
        else if (hits[at].kind == PROBE_SITE && !strays && site)
            site->hot = true;
        else if (hits[at].kind == PROBE_FUNCTION && !strays)
            plan->hot[call] = true;
    }
}
