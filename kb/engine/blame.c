#include "kb/engine/blame.h"

#include "kb/engine/sums.h"
#include "kb/engine/wording.h"

#define MAX_CAUSES 5

typedef struct {
    Cause cause;
    GHashTable *by_rank;
    double largest_s;
} Blame;

static void blame_free(gpointer blame)
{
    g_hash_table_unref(((Blame *)blame)->by_rank);
    g_free(blame);
}

static void cause_free(gpointer data)
{
    Cause *cause = data;
    g_array_unref(cause->ranks);
    g_free(cause->summary);
    g_free(cause->advice);
    g_clear_pointer(&cause->evidence, g_ptr_array_unref);
    g_free(cause);
}

static void add_delay(GHashTable *blames, const Rule *rule, sqlite3_stmt *row)
{
    const char *key = (const char *)sqlite3_column_text(row, 4);
    Blame *blame = g_hash_table_lookup(blames, key);
    if (!blame) {
        blame = g_new(Blame, 1);
        *blame = (Blame){{rule}, sums_new()};
        g_hash_table_insert(blames, g_strdup(key), blame);
    }
    double seconds = sqlite3_column_double(row, 3);
    sums_add(blame->by_rank, sqlite3_column_int(row, 2), seconds);
    blame->cause.seconds += seconds;
    if (seconds >= blame->largest_s) {
        blame->largest_s = seconds;
        blame->cause.delay = sqlite3_column_int64(row, 0);
        blame->cause.code = sqlite3_column_int64(row, 1);
        blame->cause.saving = sqlite3_column_double(row, 5);
    }
}

/* A delay goes to the first cause that claims it. */
static bool collect(GPtrArray *causes, const Rule *rule, Facts *facts, GHashTable *claimed,
                    GError **error)
{
    g_autoptr(GHashTable) blames =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, blame_free);
    sqlite3_stmt *row = facts_prepare_rule(
        facts, error,
        "SELECT delay, code, culprit, seconds * claimed_s / waited_s, "
        "printf('%%s %%s', function, call), saving FROM current_waits CROSS JOIN delays "
        "USING (site, part, waited_for) WHERE (%s\n)",
        rule->when);
    while (row && facts_step_rule(facts, row, error))
        if (g_hash_table_add(claimed, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0))))
            add_delay(blames, rule, row);
    FOR_EACH_VALUE (Blame, blame, blames)
        if (!*error) {
            blame->cause.ranks = sums_named_ranks(blame->by_rank, NULL);
            g_ptr_array_add(causes, g_memdup2(&blame->cause, sizeof blame->cause));
        }
    return !*error;
}

static int compare_causes(gconstpointer a, gconstpointer b)
{
    const Cause *first = *(Cause *const *)a, *second = *(Cause *const *)b;
    return first->seconds != second->seconds ? COMPARE(second->seconds, first->seconds)
                                             : COMPARE(first->code, second->code);
}

GPtrArray *causes_find(const Knowledge *knowledge, const Rule *problem, Facts *facts,
                       GHashTable *failures)
{
    GPtrArray *causes = g_ptr_array_new_with_free_func(cause_free);
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Reference, reference, problem->causes) {
        const Rule *rule = knowledge_rule(knowledge, reference->id);
        g_autoptr(GError) error = NULL;
        if (rule && rule->enabled && !g_hash_table_contains(failures, rule) &&
            !collect(causes, rule, facts, claimed, &error))
            g_hash_table_insert(failures, (gpointer)rule, g_strdup(error->message));
    }
    g_ptr_array_sort(causes, compare_causes);
    return causes;
}

void causes_word(GPtrArray *causes, Facts *facts, GHashTable *failures)
{
    g_ptr_array_set_size(causes, (gint)MIN(causes->len, MAX_CAUSES));
    for (guint at = causes->len; at--;) {
        Cause *cause = causes->pdata[at];
        g_autofree char *who = words_subject(cause->ranks, "Rank", "Each of ranks");
        g_autoptr(GError) error = NULL;
        FACTS_RUN(facts, "REPLACE INTO current_cause(rowid, delay, who, share) VALUES (1, ?, ?, ?)",
                  "lsd", cause->delay, who, cause->share);
        if (!rule_word(cause->rule, facts, &cause->summary, &cause->advice, &cause->evidence,
                       &error)) {
            g_hash_table_insert(failures, (gpointer)cause->rule, g_strdup(error->message));
            g_ptr_array_remove_index(causes, at);
        }
    }
}
