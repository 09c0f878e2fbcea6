#include "tools/report/report.h"

#include "tools/report/json_course.h"

#include <math.h>

#define JSON_FORMAT 1
#define MAX_SITES 50

static json_t *when(const Diagnosis *diagnosis, const Finding *finding, bool episodes)
{
    json_t *array = json_array();
    g_autoptr(GArray) spans = diagnosis_when(diagnosis, finding, episodes);
    for (guint at = 0; at < spans->len; at++)
        json_array_append_new(array,
                              json_pack("{so so}", "start_s",
                                        as_number(g_array_index(spans, Span, at).start_s), "end_s",
                                        as_number(g_array_index(spans, Span, at).end_s)));
    return array;
}

static json_t *evidence(const GPtrArray *pairs)
{
    json_t *object = json_object();
    for (guint at = 0; at + 1 < pairs->len; at += 2)
        json_object_set_new(object, pairs->pdata[at], as_text(pairs->pdata[at + 1]));
    return object;
}

static json_t *causes(const Diagnosis *diagnosis, const Finding *finding)
{
    json_t *array = json_array();
    FOR_EACH (const Cause, cause, finding->causes) {
        const Wire__Place *place = summary_place(diagnosis->summary, cause->code);
        json_array_append_new(
            array, json_pack("{ss so so so so so so so}", "cause", cause->rule->id, "ranks",
                             as_ranks(cause->ranks), "share", as_number(cause->share), "site",
                             as_site(place, diagnosis_path_to(diagnosis, place)), "summary",
                             as_text(cause->summary), "advice", as_text(cause->advice), "gain",
                             as_number(cause->saving), "evidence", evidence(cause->evidence)));
    }
    return array;
}

static json_t *interval(bool measured, double value, double margin, double most)
{
    return measured ? NULL
                    : json_pack("[oo]", as_number(MAX(0, value - margin)),
                                as_number(MIN(most, value + margin)));
}

/* How the finding was reached, and when it holds. */
static json_t *background(const Diagnosis *diagnosis, const Finding *finding)
{
    json_t *path = json_array();
    FOR_EACH (const Rule, rule, finding->path)
        json_array_append_new(path, as_text(rule->id));
    const Stage *stage = diagnosis_stage(diagnosis, finding);
    json_t *episodes = isnan(finding->episode_severity)
                           ? json_null()
                           : json_pack("{so so}", "severity", as_number(finding->episode_severity),
                                       "when", when(diagnosis, finding, true));
    return json_pack("{so so so so}", "stage", as_text(stage ? stage_names[stage->kind] : NULL),
                     "episodes", episodes, "path", path, "evidence", evidence(finding->evidence));
}

static json_t *findings(const Diagnosis *diagnosis)
{
    json_t *array = json_array();
    FOR_EACH (const Finding, finding, diagnosis->findings) {
        const Site *worst = diagnosis_site(diagnosis, finding, 0);
        json_t *others = json_array();
        for (guint at = 1; at < finding->sites->len; at++)
            json_array_append_new(others,
                                  as_site(diagnosis_site(diagnosis, finding, at)->place, NULL));
        json_t *object = json_pack(
            "{ss so so so ss so* so so so so so so so so}", "problem", finding->rule->id,
            "severity", as_number(finding->severity), "lost_s", as_number(finding->lost_s), "gain",
            as_number(finding->gain), "basis", basis(finding->measured), "lost_s_95",
            interval(finding->measured, finding->lost_s, finding->margin_s, INFINITY), "ranks",
            as_ranks(finding->ranks), "waits_for", as_ranks(finding->culprits), "when",
            when(diagnosis, finding, false), "site", as_site(worst->place, worst->path),
            "other_sites", others, "causes", causes(diagnosis, finding), "summary",
            as_text(finding->summary), "advice", as_text(finding->advice));
        json_object_update_new(object, background(diagnosis, finding));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *job(const Diagnosis *diagnosis)
{
    const JobInfo *info = diagnosis->info;
    return json_pack(
        "{so so si si so so so so sb}", "id", as_text(info->id), "command", as_text(info->command),
        "ranks", g_hash_table_size(diagnosis->analysis->ranks), "nodes",
        MAX(1, g_tree_nnodes(diagnosis->summary->nodes)), "start_unix_s",
        as_number(info->start_unix_s), "wall_s", as_number(info->wall_s), "mpi_elapsed_s",
        as_number(diagnosis->analysis->elapsed_s > 0 ? diagnosis->analysis->elapsed_s : NAN),
        "exit_code", as_whole(info->exit_code == NO_EXIT_CODE ? NAN : (double)info->exit_code),
        "complete", info->complete);
}

static json_t *efficiency(const Efficiency *factors)
{
    return json_pack("{so so so ss so*}", "parallel", as_number(factors->parallel), "load_balance",
                     as_number(factors->load_balance), "communication",
                     as_number(factors->communication), "basis", basis(factors->measured),
                     "parallel_95",
                     interval(factors->measured || isnan(factors->parallel), factors->parallel,
                              factors->margin, 1));
}

static int compare_ranks(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Rank *)a)->number, ((const Rank *)b)->number);
}

static json_t *rank_times(const Analysis *analysis)
{
    json_t *array = json_array();
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(analysis->ranks), compare_ranks);
    for (const GList *at = sorted; at; at = at->next) {
        const Rank *rank = at->data;
        json_array_append_new(array, json_pack("{si so so so}", "rank", rank->number, "elapsed_s",
                                               as_number(rank->elapsed_s), "mpi_s",
                                               as_number(MIN(rank->mpi_s, rank->elapsed_s)),
                                               "measured_s", as_number(rank->timed_s)));
    }
    return array;
}

static int compare_sites(gconstpointer a, gconstpointer b)
{
    const Site *first = a, *second = b;
    return first->seconds != second->seconds ? COMPARE(second->seconds, first->seconds)
                                             : COMPARE(first->place->id, second->place->id);
}

static json_t *site_times(const Site *found)
{
    double timed_s = 0, parts_s[PARTS] = {0};
    FOR_EACH (const Usage, usage, found->usages) {
        timed_s += usage->evidence.timed_s;
        for (Part part = 0; part < PARTS; part++)
            parts_s[part] += usage->parts[part].seconds;
    }
    json_t *parts = json_object();
    for (Part part = 0; part < PARTS; part++)
        json_object_set_new(parts, part_names[part], as_number(parts_s[part]));
    return json_pack("{so so so so so so so}", "site", as_site(found->place, NULL), "seconds",
                     as_number(found->seconds), "measured_s", as_number(timed_s), "parts_s", parts,
                     "probed_calls", as_whole(found->calls), "typical_s",
                     as_number(site_typical_s(found)), "mean_bytes",
                     as_number(site_mean_bytes(found)));
}

static json_t *sites(const Analysis *analysis)
{
    json_t *array = json_array();
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(analysis->sites), compare_sites);
    for (const GList *at = sorted; at && json_array_size(array) < MAX_SITES; at = at->next)
        if (((const Site *)at->data)->seconds > 0)
            json_array_append_new(array, site_times(at->data));
    return array;
}

static json_t *counters(const Summary *summary)
{
    const ProtobufCEnumDescriptor *names = &wire__counter__descriptor;
    g_autofree Tally *sums = g_new0(Tally, names->n_values);
    FOR_EACH_VALUE (const Tally, tally, summary->tallies)
        if (tally->kind == KIND(COUNTER) && tally->index < names->n_values) {
            sums[tally->index].count += tally->count;
            sums[tally->index].sum += tally->sum;
        }
    json_t *object = json_object();
    for (unsigned at = 0; at < names->n_values; at++) {
        g_autofree char *name = g_ascii_strdown(names->values[at].name, -1);
        json_object_set_new(
            object, name,
            as_number(sums[at].count ? (double)sums[at].sum / seconds_of(sums[at].count) : NAN));
    }
    return object;
}

static json_t *events(const Summary *summary, Wire__Event event)
{
    return as_whole((double)summary_events(summary, event));
}

static json_t *sampling(const Summary *summary)
{
    return json_pack("{so so so so so}", "samples", events(summary, EVENT(SAMPLES)), "unwound",
                     events(summary, EVENT(UNWOUND)), "stacks_agreed",
                     events(summary, EVENT(STACKS_AGREED)), "stacks_differed",
                     events(summary, EVENT(STACKS_DIFFERED)), "stacks_unchecked",
                     events(summary, EVENT(STACKS_UNCHECKED)));
}

static json_t *not_measured(GTree *gaps)
{
    json_t *array = json_array();
    for (GTreeNode *at = g_tree_node_first(gaps); at; at = g_tree_node_next(at))
        json_array_append_new(array, json_pack("{so so}", "what", as_text(g_tree_node_key(at)),
                                               "why", as_text(g_tree_node_value(at))));
    return array;
}

static json_t *overhead(const Diagnosis *diagnosis)
{
    return json_pack(
        "{so ss so so so so so so so}", "share", as_number(diagnosis->overhead), "basis",
        basis(false), "ticks", as_number(diagnosis_cost(diagnosis, WIRE__COST__TICKS)), "switches",
        as_number(diagnosis_cost(diagnosis, WIRE__COST__SWITCHES)), "probes",
        as_number(diagnosis_cost(diagnosis, WIRE__COST__PROBES)), "agent",
        as_number(diagnosis_cost(diagnosis, WIRE__COST__AGENT)), "start_cpu_s",
        as_number(seconds_of(
            summary_get(diagnosis->summary, KIND(COST), NO_RANK, 0, WIRE__COST__START).sum)),
        "bytes_sent", events(diagnosis->summary, EVENT(BYTES_SENT)), "bytes_from_kernel",
        events(diagnosis->summary, EVENT(BYTES_FROM_KERNEL)));
}

char *report_json(const Diagnosis *diagnosis)
{
    const Analysis *analysis = diagnosis->analysis;
    json_auto_t *root = json_pack(
        "{si so so so so so so so so so so so so so}", "format", JSON_FORMAT, "job", job(diagnosis),
        "efficiency", efficiency(&analysis->efficiency), "phases", as_phases(&analysis->phases),
        "findings", findings(diagnosis), "not_measured", not_measured(diagnosis->not_measured),
        "overhead", overhead(diagnosis), "stages", as_stages(diagnosis), "critical_path",
        as_critical_path(diagnosis), "search", as_search(diagnosis), "ranks", rank_times(analysis),
        "sites", sites(analysis), "counters_per_s", counters(diagnosis->summary), "sampling",
        sampling(diagnosis->summary));
    g_autofree char *json =
        json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    return g_strconcat(json, "\n", NULL);
}
