#include "kb/engine/matching.h"

static GArray *read_losses(Facts *facts)
{
    GArray *losses = g_array_new(FALSE, FALSE, sizeof(Loss));
    sqlite3_stmt *row = facts_query(facts,
                                    "SELECT loss, site, rank, seconds, variance, measured_s, "
                                    "episode_s, episode_span_s, coalesce(function, site) "
                                    "FROM losses ORDER BY loss",
                                    "");
    while (sqlite3_step(row) == SQLITE_ROW) {
        Loss loss = {sqlite3_column_int64(row, 0),
                     sqlite3_column_int64(row, 1),
                     sqlite3_column_int(row, 2),
                     sqlite3_column_double(row, 3),
                     sqlite3_column_double(row, 4),
                     sqlite3_column_double(row, 5),
                     sqlite3_column_double(row, 6),
                     sqlite3_column_double(row, 7),
                     g_intern_string((const char *)sqlite3_column_text(row, 8)),
                     losses->len};
        g_array_append_val(losses, loss);
    }
    return losses;
}

Fit matching_fit(const Matching *matching, const Rule *rule, guint position)
{
    const Match *matches = g_hash_table_lookup(matching->matches, rule);
    return matches ? matches[position].fit : FIT_APART;
}

static bool fits_a_parent(const Matching *matching, const Rule *rule, guint at)
{
    FOR_EACH (const Rule, parent, rule->parents)
        if (matching_fit(matching, parent, at) == FIT_CONFIRMED)
            return true;
    return !rule->parents->len;
}

static void match_rule(const Matching *matching, const Rule *rule, Facts *facts, Match *matches)
{
    g_autoptr(GError) error = NULL;
    sqlite3_stmt *row = facts_prepare_rule(
        facts, &error,
        "SELECT NOT NOT (%s\n), (%s\n) IS TRUE, (%s\n) / seconds FROM losses ORDER BY loss",
        rule->when, rule->suspect ? rule->suspect : "0", rule->lost_s ? rule->lost_s : "seconds");
    for (guint at = 0; at < matching->losses->len && row && facts_step_rule(facts, row, &error);
         at++) {
        bool doubtful = sqlite3_column_type(row, 0) == SQLITE_NULL || sqlite3_column_int(row, 1);
        Fit fit = sqlite3_column_int(row, 0) ? FIT_CONFIRMED
                  : doubtful                 ? FIT_SUSPECTED
                                             : FIT_REFUTED;
        if (fits_a_parent(matching, rule, at))
            matches[at] = (Match){fit, CLAMP(sqlite3_column_double(row, 2), 0, 1)};
    }
    if (!error)
        return;
    memset(matches, 0, matching->losses->len * sizeof *matches);
    g_hash_table_insert(matching->failures, (gpointer)rule, g_strdup(error->message));
}

Matching matching_new(const Knowledge *knowledge, Facts *facts, GHashTable *failures)
{
    Matching matching = {read_losses(facts), g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         failures};
    for (guint at = knowledge->rules->len; at--;) {
        const Rule *rule = knowledge->rules->pdata[at];
        if (rule->is_cause)
            continue;
        Match *matches = g_new0(Match, matching.losses->len + 1);
        g_hash_table_insert(matching.matches, (gpointer)rule, matches);
        if (!g_hash_table_contains(failures, rule))
            match_rule(&matching, rule, facts, matches);
    }
    return matching;
}

void matching_clear(Matching *matching)
{
    g_array_unref(matching->losses);
    g_hash_table_unref(matching->matches);
}
