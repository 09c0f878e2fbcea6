#include "kb/engine/judge.h"

/* The losses that `rule` matches and no earlier rule has claimed, by the key that groups them. */
static GHashTable *group_losses(const Matching *matching, const Rule *rule, const bool *claimed)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    const Match *matches = g_hash_table_lookup(matching->matches, rule);
    for (guint at = 0; at < matching->losses->len; at++) {
        Loss loss = g_array_index(matching->losses, Loss, at);
        if (matches[at].fit != FIT_CONFIRMED || claimed[at])
            continue;
        gpointer key = rule->by_function ? (gpointer)loss.function : GSIZE_TO_POINTER(loss.site);
        GArray *group = g_hash_table_lookup(groups, key);
        if (!group) {
            group = g_array_new(FALSE, FALSE, sizeof(Loss));
            g_hash_table_insert(groups, key, group);
        }
        loss.seconds *= matches[at].share;
        loss.measured_s *= matches[at].share;
        loss.episode_s *= matches[at].share;
        loss.variance *= matches[at].share * matches[at].share;
        g_array_append_val(group, loss);
    }
    return groups;
}

/* Of several parents, it follows one that holds for the loss. */
static void trace_path(Finding *finding, const Matching *matching, const Loss *loss)
{
    for (const Rule *rule = finding->rule, *next; rule; rule = next) {
        g_ptr_array_insert(finding->path, 0, (gpointer)rule);
        next = NULL;
        FOR_EACH (const Rule, parent, rule->parents)
            if (matching_fit(matching, parent, loss->position) == FIT_CONFIRMED)
                next = parent;
    }
}

static int compare_findings(gconstpointer a, gconstpointer b)
{
    const Finding *first = *(Finding *const *)a, *second = *(Finding *const *)b;
    return COMPARE(second->lost_s, first->lost_s);
}

GPtrArray *judge(const Knowledge *knowledge, Facts *facts, GHashTable *failures)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    g_auto(Matching) matching = matching_new(knowledge, facts, failures);
    g_autofree bool *claimed = g_new0(bool, matching.losses->len + 1);
    FOR_EACH (const Rule, rule, knowledge->rules) {
        if (rule->is_cause || !rule->enabled)
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(GHashTable) groups = group_losses(&matching, rule, claimed);
        guint before = findings->len;
        FOR_EACH_VALUE (const GArray, group, groups) {
            Finding *finding =
                error ? NULL : finding_new(knowledge, rule, facts, group, failures, &error);
            if (!finding)
                continue;
            trace_path(finding, &matching, &g_array_index(group, Loss, 0));
            g_ptr_array_add(findings, finding);
        }
        if (error) {
            g_ptr_array_set_size(findings, (gint)before);
            g_hash_table_insert(failures, (gpointer)rule, g_strdup(error->message));
            continue;
        }
        /* Time under a rule's threshold is still that rule's, and no vaguer one gets it. */
        for (guint at = 0; at < matching.losses->len; at++)
            claimed[at] |= matching_fit(&matching, rule, at) == FIT_CONFIRMED;
    }
    g_ptr_array_sort(findings, compare_findings);
    return findings;
}
