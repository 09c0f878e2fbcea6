#include "user/probes/sites.h"

#include "user/clock.h"

#include <math.h>

#define MAX_SITES 65536
#define FEWEST_RAPID_CALLS 20

/* Sites that may wait get timed before any sample asks for it, but only the first few. */
#define MAX_TIMED_ON_TRUST 16

static void site_free(gpointer site)
{
    g_hash_table_unref(((Site *)site)->ranks);
    g_free(site);
}

Sites *sites_new(Objects *objects, void (*on_placed)(void *data), void *data)
{
    Sites *sites = g_new(Sites, 1);
    *sites = (Sites){objects, g_hash_table_new_full(code_key_hash, code_key_equal, site_free, NULL),
                     .on_placed = on_placed, .data = data};
    return sites;
}

void sites_free(Sites *sites)
{
    g_hash_table_unref(sites->all);
    g_free(sites);
}

Site *sites_find(const Sites *sites, code_t code, unsigned call)
{
    return g_hash_table_lookup(sites->all, &(CodeKey){code, call});
}

/* NULL for a site that no probe could tell more about. */
static Site *sites_get(Sites *sites, code_t code, unsigned call)
{
    Role role = api_role(sites->objects->api, call);
    Site *site = sites_find(sites, code, call);
    if (site || !code || !role_is_probed(role) || role == ROLE_INIT || role == ROLE_FINALIZE ||
        g_hash_table_size(sites->all) == MAX_SITES)
        return site;
    site = g_new(Site, 1);
    *site = (Site){code, call, .ranks = g_hash_table_new(NULL, NULL)};
    g_hash_table_add(sites->all, site);
    sites->called[call] = true;
    return site;
}

static bool may_wait(Role role)
{
    return role != ROLE_SEND && role != ROLE_START;
}

bool sites_take_notice(Sites *sites, const struct notice *notice)
{
    Site *site = sites_get(sites, notice->code, notice->detail);
    if (!site)
        return false;
    bool was_worth_it = site->sampled || site->repeated;
    site->last_active_ns = now_ns();
    if (notice->kind == NOTICE_SITE_SAMPLED)
        site->sampled = true;
    else if (!was_worth_it && may_wait(api_role(sites->objects->api, site->call)))
        site->repeated = sites->repeated++ < MAX_TIMED_ON_TRUST;
    return !was_worth_it && (site->sampled || site->repeated);
}

void sites_take_tally(Sites *sites, const struct tally_key *key, const struct tally_value *value)
{
    Site *site = key->kind == TALLY_SAMPLED || key->kind == TALLY_SIZE ||
                         key->kind == TALLY_LATENCY || key->kind == TALLY_GAP ||
                         key->kind == TALLY_WAIT
                     ? sites_get(sites, key->code, key->call)
                     : NULL;
    if (!site)
        return;
    site->last_active_ns = now_ns();
    if (key->kind == TALLY_SAMPLED) {
        site->sampled_ns += value->sum;
        site->sampled |= key->index <= CPU_KERNEL || value->sum >= NS_PER_MS;
    } else if (key->kind == TALLY_LATENCY) {
        site->timed_ns += value->sum;
        site->timed = true;
    } else if (key->kind == TALLY_WAIT) {
        site->waited_ns += value->sum;
    } else if (key->kind == TALLY_SIZE) {
        site->calls += value->count;
        g_hash_table_add(site->ranks, GINT_TO_POINTER(key->rank));
    } else if (key->index < GAP_BUCKETS) {
        site->gaps[key->index].count += value->count;
        site->gaps[key->index].sum += value->sum;
    }
}

void sites_measure(Sites *sites, code_t code, unsigned call, uint32_t measures)
{
    Site *site = sites_find(sites, code, call);
    uint32_t dropped = ~measures & (MEASURE_LATENCY | MEASURE_CAUSES | MEASURE_PARTNER);
    if (!site || site->dropped == dropped)
        return;
    site->dropped = dropped;
    kernel_drop_measures(sites->objects->kernel, code, call, dropped);
}

bool sites_take_onset(Sites *sites, const struct notice *notice, uint64_t job_age_ns)
{
    const Site *site = sites_find(sites, notice->code, notice->detail);
    double level =
        sites->objects->kernel->control->threshold_ppm * pow(LEVEL_FACTOR, notice->level);
    if (site && 2e6 * (double)site_weight_ns(site) >
                    level * (double)job_age_ns * MAX(1, g_hash_table_size(site->ranks)) / 2)
        return false;
    sites_measure(sites, notice->code, notice->detail, UINT32_MAX);
    return true;
}

bool site_is_spared(const Site *site)
{
    return site->dropped & MEASURE_LATENCY && !site->marks;
}

typedef struct {
    Sites *sites;
    GPtrArray *asked;
} Placing;

static SiteProbe checked(const Object *object, const Reader__Probe *probe)
{
    return object_holds(object, probe) ? (SiteProbe){probe->offset, probe->stepped}
                                       : (SiteProbe){0};
}

static void on_placement(const Reader__Reply *reply, void *data)
{
    g_autofree Placing *placing = data;
    g_autoptr(GPtrArray) asked = placing->asked;
    if (reply->n_sites != asked->len)
        return;
    FOR_EACH (Site, site, asked) {
        const Object *object = objects_get(placing->sites->objects, CODE_OBJECT(site->code));
        site->on_call = checked(object, reply->sites[site_at]->call);
        site->after = checked(object, reply->sites[site_at]->after);
    }
    placing->sites->on_placed(placing->sites->data);
}

void sites_place(Sites *sites)
{
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    g_autoptr(GArray) codes = g_array_new(FALSE, FALSE, sizeof(Reader__Code));
    FOR_EACH_VALUE (Site, site, sites->all)
        if ((site->sampled || site->repeated) && !site->asked) {
            Reader__Code code = reader_code(site->code, site->call);
            g_array_append_val(codes, code);
            g_ptr_array_add(asked, site);
            site->asked = true;
        }
    Placing placing = {sites, asked->len ? g_ptr_array_ref(asked) : NULL};
    if (placing.asked)
        reader_ask_about(sites->objects->quick, READER__REQUEST__REQUEST_PROBE, codes, on_placement,
                         g_memdup2(&placing, sizeof placing));
}

uint64_t site_weight_ns(const Site *site)
{
    return MAX(site->sampled_ns, site->timed_ns);
}

static int compare_weights(gconstpointer a, gconstpointer b)
{
    const Site *first = *(Site *const *)a, *second = *(Site *const *)b;
    return site_weight_ns(first) != site_weight_ns(second)
               ? COMPARE(site_weight_ns(second), site_weight_ns(first))
               : COMPARE(first->code, second->code);
}

GPtrArray *sites_by_weight(const Sites *sites, uint64_t since_ns)
{
    GPtrArray *active = g_ptr_array_new();
    FOR_EACH_VALUE (Site, site, sites->all)
        if (site->last_active_ns >= since_ns)
            g_ptr_array_add(active, site);
    g_ptr_array_sort(active, compare_weights);
    return active;
}

uint64_t site_long_gap_ns(const Site *site, uint64_t *count)
{
    uint64_t total = 0, longer = 0;
    for (int bucket = 0; bucket < GAP_BUCKETS; bucket++)
        total += site->gaps[bucket].sum;
    *count = 0;
    for (int bucket = GAP_BUCKETS - 1; total && bucket >= 0; bucket--) {
        longer += site->gaps[bucket].sum;
        *count += site->gaps[bucket].count;
        if (2 * longer >= total)
            return site->gaps[bucket].sum / site->gaps[bucket].count;
    }
    return 0;
}

uint64_t site_gaps_under(const Site *site, uint64_t ns)
{
    uint64_t count = 0;
    for (int bucket = 0; bucket < GAP_BUCKETS && UINT64_C(1) << bucket <= ns; bucket++)
        count += site->gaps[bucket].count;
    return count;
}

bool site_is_rapid(const Site *site)
{
    uint64_t rapid = site_gaps_under(site, UINT64_C(1) << RAPID_GAP_BITS);
    return rapid >= FEWEST_RAPID_CALLS && 10 * rapid >= 9 * site->calls;
}
