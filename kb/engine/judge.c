#include "kb/engine/judge.h"

/* The losses that `rule` matches and no earlier finding holds, by the key that groups them. */
static GHashTable *match_losses(const Rule *rule, Facts *facts, GHashTable *claimed, GError **error)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(sqlite3_stmt) query = facts_prepare_rule(
        facts, error,
        "SELECT loss, site, rank, seconds, variance, measured_s, %s FROM losses WHERE (%s\n)",
        rule->by_function ? "coalesce(function, site)" : "site", rule->when);
    while (query && facts_step_rule(facts, query, error)) {
        Loss loss = {sqlite3_column_int64(query, 0),  sqlite3_column_int64(query, 1),
                     sqlite3_column_int(query, 2),    sqlite3_column_double(query, 3),
                     sqlite3_column_double(query, 4), sqlite3_column_double(query, 5)};
        const char *key = (const char *)sqlite3_column_text(query, 6);
        if (!key || g_hash_table_contains(claimed, GSIZE_TO_POINTER(loss.loss)))
            continue;
        GArray *group = g_hash_table_lookup(groups, key);
        if (!group) {
            group = g_array_new(FALSE, FALSE, sizeof(Loss));
            g_hash_table_insert(groups, g_strdup(key), group);
        }
        g_array_append_val(group, loss);
    }
    return groups;
}

static int compare_findings(gconstpointer a, gconstpointer b)
{
    const Finding *first = *(Finding *const *)a, *second = *(Finding *const *)b;
    return COMPARE(second->lost_s, first->lost_s);
}

GPtrArray *judge(const Knowledge *knowledge, Facts *facts, GPtrArray *failures)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Rule, rule, knowledge->rules) {
        if (rule->is_cause)
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(GHashTable) groups = match_losses(rule, facts, claimed, &error);
        FOR_EACH_VALUE (GArray, group, groups) {
            Finding *finding = error ? NULL : finding_new(knowledge, rule, facts, group, &error);
            if (error)
                break;
            if (finding)
                g_ptr_array_add(findings, finding);
            /* Time under a rule's threshold is still that rule's, and no vaguer one gets it. */
            for (guint at = 0; at < group->len; at++)
                g_hash_table_add(claimed, GSIZE_TO_POINTER(g_array_index(group, Loss, at).loss));
        }
        if (error)
            g_ptr_array_add(failures, g_strdup_printf("%s failed: %s", rule->id, error->message));
    }
    g_ptr_array_sort(findings, compare_findings);
    return findings;
}
