#include "aggregator/diagnosis.h"

#include "aggregator/analysis/gaps.h"
#include "aggregator/analysis/publish.h"
#include "kb/engine/judge.h"

#include <math.h>

#define MAX_SPANS 32

double diagnosis_cost(const Diagnosis *diagnosis, Wire__Cost source)
{
    double elapsed_s = diagnosis->analysis->elapsed_s;
    Tally cost = summary_get(diagnosis->summary, KIND(COST), NO_RANK, 0, source);
    return elapsed_s > 0 ? seconds_of(cost.sum) / elapsed_s : NAN;
}

Diagnosis *diagnose(const JobInfo *info, const Summary *summary, const Knowledge *knowledge)
{
    Diagnosis *diagnosis = g_new(Diagnosis, 1);
    *diagnosis = (Diagnosis){info, summary, analysis_new(summary),
                             .sites = g_hash_table_new(g_int64_hash, g_int64_equal)};
    g_autoptr(Facts) facts = analysis_publish(diagnosis->analysis);
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    diagnosis->findings = judge(knowledge, facts, failures);
    FOR_EACH_VALUE (Site, site, diagnosis->analysis->sites)
        g_hash_table_insert(diagnosis->sites, (gpointer)&site->place->id, site);
    for (Wire__Cost source = 0; source <= WIRE__COST__AGENT; source++)
        diagnosis->overhead += diagnosis_cost(diagnosis, source);

    g_autoptr(Summary) gaps = summary_new();
    analysis_list_gaps(diagnosis->analysis, gaps);
    FOR_EACH (const char, failure, failures) {
        g_autofree char *what =
            g_strdup_printf("the rule %.*s", (int)strcspn(failure, " "), failure);
        summary_add_gap(gaps, what, "%s", failure);
    }
    if (!g_hash_table_size(diagnosis->analysis->ranks))
        summary_add_gap(gaps, "MPI", "%s",
                        info->complete ? "no process of the job initialised it"
                                       : "no process of the job has initialised it yet");
    diagnosis->not_measured = g_tree_ref(gaps->gaps);
    return diagnosis;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    g_hash_table_unref(diagnosis->sites);
    g_tree_unref(diagnosis->not_measured);
    g_ptr_array_unref(diagnosis->findings);
    analysis_free(diagnosis->analysis);
    g_free(diagnosis);
}

const Site *diagnosis_site(const Diagnosis *diagnosis, const Finding *finding, guint index)
{
    return g_hash_table_lookup(diagnosis->sites, &g_array_index(finding->sites, int64_t, index));
}

GArray *diagnosis_when(const Diagnosis *diagnosis, const Finding *finding)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    for (guint at = 0; at < finding->ranks->len; at++)
        g_hash_table_add(ranks, GINT_TO_POINTER(g_array_index(finding->ranks, int, at)));
    for (guint at = 0; at < finding->sites->len; at++) {
        const Site *site = diagnosis_site(diagnosis, finding, at);
        FOR_EACH (const Usage, usage, site->usages)
            if (g_hash_table_contains(ranks, GINT_TO_POINTER(usage->rank->number)))
                g_array_append_vals(spans, usage->intervals->data, usage->intervals->len);
    }
    spans_limit(spans, MAX_SPANS);
    return spans;
}

const Wire__CallPath *diagnosis_path_to(const Diagnosis *diagnosis, const Wire__Place *place)
{
    const Wire__CallPath *found = NULL;
    FOR_EACH_VALUE (const Wire__CallPath, path, diagnosis->summary->paths) {
        const Wire__Place *end = summary_place(diagnosis->summary, path->place);
        if (end && *end->function && g_str_equal(end->function, place->function) &&
            (!found || path->place < found->place))
            found = path;
    }
    return found;
}
