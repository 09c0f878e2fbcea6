#include "tools/report/report.h"

#include "aggregator/analysis/naming.h"
#include "kb/engine/wording.h"

#include <jansson.h>
#include <math.h>

#define JSON_FORMAT 1
#define MAX_SITES 50

static json_t *number(double value)
{
    return isfinite(value) ? json_real(round(value * 1e9) / 1e9) : json_null();
}

static json_t *whole(double value)
{
    return isfinite(value) && fabs(value) < 1e18 ? json_integer(llround(value)) : json_null();
}

static json_t *text(const char *value)
{
    g_autofree char *valid = value && *value ? g_utf8_make_valid(value, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *line(uint32_t value)
{
    return value ? json_integer(value) : json_null();
}

static json_t *ranks(const GArray *numbers)
{
    g_autofree char *ranges = words_ranks(numbers);
    return text(ranges);
}

static const char *basis(bool measured)
{
    return measured ? "measured" : "estimated";
}

static json_t *frames(Wire__Frame *const *list, size_t count)
{
    json_t *array = json_array();
    for (size_t at = 0; at < count; at++)
        json_array_append_new(array, json_pack("{so so so}", "function", text(list[at]->function),
                                               "file", text(file_name(list[at]->path)), "line",
                                               line(list[at]->line)));
    return array;
}

static json_t *site(const Wire__Place *place, const Wire__CallPath *path)
{
    if (!place)
        return json_null();
    return json_pack("{so* so so so so so so so so}", "call",
                     *place->role ? text(place->call) : NULL, "function", text(place->function),
                     "file", text(file_name(place->path)), "line", line(place->line), "path",
                     text(place->path), "object", text(place->object), "offset",
                     place->offset ? whole((double)place->offset) : json_null(), "inlined",
                     frames(place->inlined, place->n_inlined), "call_path",
                     path ? frames(path->frames, path->n_frames) : json_null());
}

static json_t *when(const Diagnosis *diagnosis, const Finding *finding)
{
    json_t *array = json_array();
    g_autoptr(GArray) spans = diagnosis_when(diagnosis, finding);
    for (guint at = 0; at < spans->len; at++)
        json_array_append_new(
            array, json_pack("{so so}", "start_s", number(g_array_index(spans, Span, at).start_s),
                             "end_s", number(g_array_index(spans, Span, at).end_s)));
    return array;
}

static json_t *causes(const Diagnosis *diagnosis, const Finding *finding)
{
    json_t *array = json_array();
    FOR_EACH (const Cause, cause, finding->causes) {
        const Wire__Place *place = summary_place(diagnosis->summary, cause->code);
        json_array_append_new(array,
                              json_pack("{ss so so so so}", "cause", cause->rule->id, "ranks",
                                        ranks(cause->ranks), "share", number(cause->share), "site",
                                        site(place, diagnosis_path_to(diagnosis, place)), "summary",
                                        text(cause->summary)));
    }
    return array;
}

static json_t *interval(bool measured, double value, double margin, double most)
{
    return measured ? NULL
                    : json_pack("[oo]", number(MAX(0, value - margin)),
                                number(MIN(most, value + margin)));
}

static json_t *findings(const Diagnosis *diagnosis)
{
    json_t *array = json_array();
    FOR_EACH (const Finding, finding, diagnosis->findings) {
        const Site *worst = diagnosis_site(diagnosis, finding, 0);
        json_t *others = json_array();
        for (guint at = 1; at < finding->sites->len; at++)
            json_array_append_new(others,
                                  site(diagnosis_site(diagnosis, finding, at)->place, NULL));
        json_array_append_new(
            array,
            json_pack("{ss so so so ss so* so so so so so so so so}", "problem", finding->rule->id,
                      "severity", number(finding->severity), "lost_s", number(finding->lost_s),
                      "gain", number(finding->gain), "basis", basis(finding->measured), "lost_s_95",
                      interval(finding->measured, finding->lost_s, finding->margin_s, INFINITY),
                      "ranks", ranks(finding->ranks), "waits_for", ranks(finding->culprits), "when",
                      when(diagnosis, finding), "site", site(worst->place, worst->path),
                      "other_sites", others, "causes", causes(diagnosis, finding), "summary",
                      text(finding->summary), "advice", text(finding->advice)));
    }
    return array;
}

static json_t *job(const Diagnosis *diagnosis)
{
    const JobInfo *info = diagnosis->info;
    return json_pack(
        "{so so si si so so so so sb}", "id", text(info->id), "command", text(info->command),
        "ranks", g_hash_table_size(diagnosis->analysis->ranks), "nodes",
        MAX(1, g_tree_nnodes(diagnosis->summary->nodes)), "start_unix_s",
        number(info->start_unix_s), "wall_s", number(info->wall_s), "mpi_elapsed_s",
        number(diagnosis->analysis->elapsed_s > 0 ? diagnosis->analysis->elapsed_s : NAN),
        "exit_code", whole(info->exit_code == NO_EXIT_CODE ? NAN : (double)info->exit_code),
        "complete", info->complete);
}

static json_t *efficiency(const Efficiency *factors)
{
    return json_pack("{so so so ss so*}", "parallel", number(factors->parallel), "load_balance",
                     number(factors->load_balance), "communication", number(factors->communication),
                     "basis", basis(factors->measured), "parallel_95",
                     interval(factors->measured || isnan(factors->parallel), factors->parallel,
                              factors->margin, 1));
}

static json_t *phases(const Phases *found)
{
    json_t *shares = json_array();
    for (size_t tenth = 0; tenth < G_N_ELEMENTS(found->by_mpi_share); tenth++)
        json_array_append_new(shares, whole(found->by_mpi_share[tenth]));
    return json_pack("{so so ss ss so so}", "count", whole(found->count), "median_s",
                     number(found->median_s), "basis", basis(found->measured), "kind",
                     found->marker ? "iterations" : "time_slices", "marker",
                     site(found->marker, NULL), "by_mpi_share", shares);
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
                                               number(rank->elapsed_s), "mpi_s",
                                               number(MIN(rank->mpi_s, rank->elapsed_s)),
                                               "measured_s", number(rank->timed_s)));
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
        json_object_set_new(parts, part_names[part], number(parts_s[part]));
    return json_pack("{so so so so so so so}", "site", site(found->place, NULL), "seconds",
                     number(found->seconds), "measured_s", number(timed_s), "parts_s", parts,
                     "probed_calls", whole(found->calls), "typical_s",
                     number(site_typical_s(found)), "mean_bytes", number(site_mean_bytes(found)));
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
            number(sums[at].count ? (double)sums[at].sum / seconds_of(sums[at].count) : NAN));
    }
    return object;
}

static json_t *events(const Summary *summary, Wire__Event event)
{
    return whole((double)summary_events(summary, event));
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
        json_array_append_new(array, json_pack("{so so}", "what", text(g_tree_node_key(at)), "why",
                                               text(g_tree_node_value(at))));
    return array;
}

static json_t *overhead(const Diagnosis *diagnosis)
{
    return json_pack(
        "{so ss so so so so so so so}", "share", number(diagnosis->overhead), "basis", basis(false),
        "ticks", number(diagnosis_cost(diagnosis, WIRE__COST__TICKS)), "switches",
        number(diagnosis_cost(diagnosis, WIRE__COST__SWITCHES)), "probes",
        number(diagnosis_cost(diagnosis, WIRE__COST__PROBES)), "agent",
        number(diagnosis_cost(diagnosis, WIRE__COST__AGENT)), "start_cpu_s",
        number(seconds_of(
            summary_get(diagnosis->summary, KIND(COST), NO_RANK, 0, WIRE__COST__START).sum)),
        "bytes_sent", events(diagnosis->summary, EVENT(BYTES_SENT)), "bytes_from_kernel",
        events(diagnosis->summary, EVENT(BYTES_FROM_KERNEL)));
}

char *report_json(const Diagnosis *diagnosis)
{
    const Analysis *analysis = diagnosis->analysis;
    json_auto_t *root = json_pack(
        "{si so so so so so so so so so so}", "format", JSON_FORMAT, "job", job(diagnosis),
        "efficiency", efficiency(&analysis->efficiency), "phases", phases(&analysis->phases),
        "findings", findings(diagnosis), "not_measured", not_measured(diagnosis->not_measured),
        "overhead", overhead(diagnosis), "ranks", rank_times(analysis), "sites", sites(analysis),
        "counters_per_s", counters(diagnosis->summary), "sampling", sampling(diagnosis->summary));
    g_autofree char *json =
        json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    return g_strconcat(json, "\n", NULL);
}
