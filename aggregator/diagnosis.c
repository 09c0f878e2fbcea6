#include "aggregator/diagnosis.h"

#include "aggregator/analysis/gaps.h"
#include "aggregator/analysis/publish.h"
#include "kb/engine/judge.h"

#include <math.h>

#define MAX_SPANS 32
#define MAX_CRITICAL 20
#define LEAST_CRITICAL 0.005

double diagnosis_cost(const Diagnosis *diagnosis, Wire__Cost source)
{
    double elapsed_s = diagnosis->analysis->elapsed_s;
    Tally cost = summary_get(diagnosis->summary, KIND(COST), NO_RANK, 0, source);
    return elapsed_s > 0 ? seconds_of(cost.sum) / elapsed_s : NAN;
}

static int compare_critical(gconstpointer a, gconstpointer b)
{
    const Function *first = *(Function *const *)a, *second = *(Function *const *)b;
    return first->critical_s != second->critical_s ? COMPARE(second->critical_s, first->critical_s)
                                                   : COMPARE(first->place->id, second->place->id);
}

static GPtrArray *find_critical_path(const Diagnosis *diagnosis)
{
    GPtrArray *path = g_ptr_array_new();
    FOR_EACH_VALUE (Function, function, diagnosis->profile)
        if (function->critical_s > LEAST_CRITICAL * diagnosis->analysis->elapsed_s)
            g_ptr_array_add(path, function);
    g_ptr_array_sort(path, compare_critical);
    g_ptr_array_set_size(path, (gint)MIN(path->len, MAX_CRITICAL));
    return path;
}

static void list_bad_rules(const Knowledge *knowledge, GHashTable *failures, Summary *gaps)
{
    FOR_EACH (const Rule, rule, knowledge->rules) {
        const char *failure = g_hash_table_lookup(failures, rule);
        g_autofree char *what = g_strdup_printf("the rule %s", rule->id);
        if (failure)
            summary_add_gap(gaps, what, "%s: it failed: %s", rule->where, failure);
    }
    const char *mistakes = knowledge->mistakes->str;
    if (*mistakes)
        summary_add_gap(gaps, "what some knowledge files describe",
                        "they have mistakes, as at %.*s", (int)strcspn(mistakes, "\n"), mistakes);
}

Diagnosis *diagnose(const JobInfo *info, const Summary *summary, const Knowledge *knowledge)
{
    Diagnosis *diagnosis = g_new(Diagnosis, 1);
    *diagnosis = (Diagnosis){info, summary, analysis_new(summary),
                             .sites = g_hash_table_new(g_int64_hash, g_int64_equal)};
    g_autoptr(Facts) facts = facts_new();
    g_autoptr(GHashTable) failures = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    analysis_explain(diagnosis->analysis);
    diagnosis->profile = analysis_profile(diagnosis->analysis);
    diagnosis->critical_path = find_critical_path(diagnosis);
    diagnosis->stages = analysis_stages(diagnosis->analysis);
    analysis_publish(diagnosis->analysis, diagnosis->profile, facts);
    diagnosis->findings = judge(knowledge, facts, failures);
    FOR_EACH_VALUE (Site, site, diagnosis->analysis->sites)
        g_hash_table_insert(diagnosis->sites, (gpointer)&site->place->id, site);
    for (Wire__Cost source = 0; source <= WIRE__COST__AGENT; source++)
        diagnosis->overhead += diagnosis_cost(diagnosis, source);

    g_autoptr(Summary) gaps = summary_new();
    analysis_list_gaps(diagnosis->analysis, gaps);
    list_bad_rules(knowledge, failures, gaps);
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
    g_array_unref(diagnosis->stages);
    g_ptr_array_unref(diagnosis->critical_path);
    g_hash_table_unref(diagnosis->profile);
    analysis_free(diagnosis->analysis);
    g_free(diagnosis);
}

const Site *diagnosis_site(const Diagnosis *diagnosis, const Finding *finding, guint index)
{
    return g_hash_table_lookup(diagnosis->sites, &g_array_index(finding->sites, int64_t, index));
}

GArray *diagnosis_when(const Diagnosis *diagnosis, const Finding *finding, bool episodes)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    for (guint at = 0; at < finding->ranks->len; at++)
        g_hash_table_add(ranks, GINT_TO_POINTER(g_array_index(finding->ranks, int, at)));
    for (guint at = 0; at < finding->sites->len; at++) {
        const Site *site = diagnosis_site(diagnosis, finding, at);
        FOR_EACH (const Usage, usage, site->usages) {
            const GArray *own =
                episodes || finding->is_episodic ? usage->episodes : usage->intervals;
            if (g_hash_table_contains(ranks, GINT_TO_POINTER(usage->rank->number)))
                g_array_append_vals(spans, own->data, own->len);
        }
    }
    spans_limit(spans, MAX_SPANS);
    return spans;
}

const Stage *diagnosis_stage(const Diagnosis *diagnosis, const Finding *finding)
{
    g_autoptr(GArray) spans = diagnosis_when(diagnosis, finding, false);
    const Stage *best = NULL;
    double most_s = 0;
    for (guint at = 0; at < diagnosis->stages->len; at++) {
        const Stage *stage = &g_array_index(diagnosis->stages, Stage, at);
        double shared_s = 0;
        for (guint each = 0; each < spans->len; each++) {
            Span span = g_array_index(spans, Span, each);
            shared_s +=
                MAX(0, MIN(span.end_s, stage->span.end_s) - MAX(span.start_s, stage->span.start_s));
        }
        best = shared_s > most_s ? stage : best;
        most_s = MAX(most_s, shared_s);
    }
    return best;
}

GPtrArray *diagnosis_steps(const Diagnosis *diagnosis, const Finding *finding)
{
    GPtrArray *steps = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(diagnosis->summary->steps); at;
         at = g_tree_node_next(at)) {
        Wire__Step *step = g_tree_node_value(at);
        bool fits = !finding;
        for (guint each = 0; finding && each < finding->sites->len; each++)
            FOR_EACH (const Usage, usage, diagnosis_site(diagnosis, finding, each)->usages)
                fits |= usage->place == step->place;
        if (fits)
            g_ptr_array_add(steps, step);
    }
    return steps;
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
