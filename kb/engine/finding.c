#include "kb/engine/finding.h"

#include "kb/engine/wording.h"

#include <math.h>

#define MEASURED_FROM 0.95 /* share of the seconds that probes must have timed */
#define NAMED_FROM 0.2     /* a rank is named if it has this share of the worst rank's seconds */
#define MAX_CAUSES 5
#define LEAST_LOST_S 0.02

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)

typedef struct {
    int64_t key;
    double seconds;
} Sum;

static GHashTable *sums_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

static void sums_add(GHashTable *sums, int64_t key, double seconds)
{
    Sum *sum = g_hash_table_lookup(sums, &key);
    if (!sum) {
        sum = g_new0(Sum, 1);
        sum->key = key;
        g_hash_table_insert(sums, &sum->key, sum);
    }
    sum->seconds += seconds;
}

static int compare_sums(gconstpointer a, gconstpointer b)
{
    const Sum *first = a, *second = b;
    return first->seconds != second->seconds ? COMPARE(second->seconds, first->seconds)
                                             : COMPARE(first->key, second->key);
}

static GArray *sums_largest_first(GHashTable *sums)
{
    GArray *sorted = g_array_new(FALSE, FALSE, sizeof(Sum));
    FOR_EACH_VALUE (Sum, sum, sums)
        g_array_append_val(sorted, *sum);
    g_array_sort(sorted, compare_sums);
    return sorted;
}

static int compare_ints(gconstpointer a, gconstpointer b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

/* The ranks that stand out, in rising order, and their mean. */
static GArray *named_ranks(GHashTable *by_rank, double *mean_s)
{
    g_autoptr(GArray) sorted = sums_largest_first(by_rank);
    const Sum *sum = (Sum *)(void *)sorted->data;
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int));
    double total = 0;
    for (guint at = 0; at < sorted->len && sum[at].seconds >= NAMED_FROM * sum[0].seconds; at++) {
        int rank = (int)sum[at].key;
        g_array_append_val(ranks, rank);
        total += sum[at].seconds;
    }
    g_array_sort(ranks, compare_ints);
    if (mean_s)
        *mean_s = total / ranks->len;
    return ranks;
}

/* Ranks as the subject of a singular verb, so that one template fits any number of them. */
static char *subject(const GArray *ranks, const char *one, const char *several)
{
    g_autofree char *list = words_ranks(ranks);
    return ranks->len ? g_strdup_printf("%s %s", ranks->len == 1 ? one : several, list) : NULL;
}

/* The delays in one function, over all the sites and culprits of a finding. */
typedef struct {
    const Rule *rule;
    GHashTable *by_rank;
    double seconds, largest_s;
    int64_t delay, code;
} Blame;

static void blame_free(gpointer blame)
{
    g_hash_table_unref(((Blame *)blame)->by_rank);
    g_free(blame);
}

static bool collect_blame(GHashTable *blames, const Rule *rule, Facts *facts, GArray *parts,
                          GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(sqlite3_stmt) query =
        facts_prepare_rule(facts, &failure,
                           "SELECT delay, code, culprit, seconds, function FROM delays WHERE "
                           "(site, part) = (SELECT site, part FROM site_parts WHERE loss = ?) "
                           "AND (%s\n)",
                           rule->when);
    for (guint at = 0; !failure && at < parts->len; at++) {
        sqlite3_reset(query);
        sqlite3_bind_int64(query, 1, g_array_index(parts, int64_t, at));
        while (facts_step_rule(facts, query, &failure)) {
            char *key = g_strdup_printf("%s %s", rule->id, sqlite3_column_text(query, 4));
            Blame *blame = g_hash_table_lookup(blames, key);
            if (!blame) {
                blame = g_new0(Blame, 1);
                *blame = (Blame){rule, sums_new()};
                g_hash_table_insert(blames, g_strdup(key), blame);
            }
            g_free(key);
            double seconds = sqlite3_column_double(query, 3);
            sums_add(blame->by_rank, sqlite3_column_int(query, 2), seconds);
            blame->seconds += seconds;
            if (seconds > blame->largest_s) {
                blame->largest_s = seconds;
                blame->delay = sqlite3_column_int64(query, 0);
                blame->code = sqlite3_column_int64(query, 1);
            }
        }
    }
    return !failure || FAIL(error, "%s: %s", rule->id, failure->message);
}

static int compare_blames(gconstpointer a, gconstpointer b)
{
    const Blame *first = a, *second = b;
    return first->seconds != second->seconds ? COMPARE(second->seconds, first->seconds)
                                             : COMPARE(first->delay, second->delay);
}

static bool word(Facts *facts, const Rule *rule, char **summary, char **advice, GError **error)
{
    const char *view = rule->is_cause ? "cause" : "finding";
    return (*summary = template_fill(facts, view, rule->summary, error)) &&
           (*advice = template_fill(facts, view, rule->advice, error));
}

static bool add_cause(Finding *finding, const Blame *blame, Facts *facts, GError **error)
{
    Cause *cause = g_new0(Cause, 1);
    *cause = (Cause){blame->rule, blame->code, named_ranks(blame->by_rank, NULL),
                     MIN(1, blame->seconds / finding->lost_s)};
    g_ptr_array_add(finding->causes, cause);
    g_autofree char *who = subject(cause->ranks, "Rank", "Each of ranks");
    FACTS_RUN(facts, "REPLACE INTO current_cause(rowid, delay, who, share) VALUES (1, ?, ?, ?)",
              "lsd", blame->delay, who, cause->share);
    return word(facts, cause->rule, &cause->summary, &cause->advice, error);
}

static bool find_gain(Finding *finding, Facts *facts, GError **error)
{
    finding->gain = NAN;
    if (!finding->rule->gain)
        return true;
    g_autoptr(sqlite3_stmt) query =
        facts_prepare_rule(facts, error, "SELECT (%s\n) FROM finding", finding->rule->gain);
    if (!query || !facts_step_rule(facts, query, error))
        return false;
    finding->gain = facts_number(query, 0);
    FACTS_RUN(facts, "UPDATE current_finding SET gain = ?", "d", finding->gain);
    return true;
}

/* One loss for each site and part among `losses`, and the ranks that those waited for. */
static GArray *distinct_parts(Finding *finding, Facts *facts, const GArray *losses)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_culprit = sums_new();
    for (guint at = 0; at < losses->len; at++) {
        int64_t loss = g_array_index(losses, Loss, at).loss;
        sqlite3_stmt *row =
            facts_query(facts, "SELECT site || part FROM site_parts WHERE loss = ?", "l", loss);
        if (sqlite3_step(row) != SQLITE_ROW ||
            !g_hash_table_add(seen, g_strdup((const char *)sqlite3_column_text(row, 0))))
            continue;
        g_array_append_val(parts, loss);
        row = facts_query(facts,
                          "SELECT culprit, w.seconds FROM waits w JOIN site_parts "
                          "USING (site, part) WHERE loss = ?",
                          "l", loss);
        while (sqlite3_step(row) == SQLITE_ROW)
            sums_add(by_culprit, sqlite3_column_int(row, 0), sqlite3_column_double(row, 1));
    }
    finding->culprits = named_ranks(by_culprit, NULL);
    return parts;
}

static bool explain(Finding *finding, const Knowledge *knowledge, Facts *facts,
                    const GArray *losses, int64_t worst_loss, double rank_share, GError **error)
{
    g_autoptr(GArray) parts = distinct_parts(finding, facts, losses);
    g_autoptr(GHashTable) blames =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, blame_free);
    for (char **id = finding->rule->causes; *id; id++)
        if (!collect_blame(blames, knowledge_rule(knowledge, *id), facts, parts, error))
            return false;
    double explained_s = 0;
    FOR_EACH_VALUE (const Blame, blame, blames)
        explained_s += blame->seconds;
    g_autofree char *who = subject(finding->ranks, "Rank", "Each of ranks");
    g_autofree char *culprits = subject(finding->culprits, "rank", "one of ranks");
    FACTS_RUN(facts,
              "REPLACE INTO current_finding(rowid, loss, who, culprits, rank_share, severity, "
              "lost_s, explained) VALUES (1, ?, ?, ?, ?, ?, ?, ?)",
              "lssdddd", worst_loss, who, culprits, rank_share, finding->severity, finding->lost_s,
              MIN(1, explained_s / finding->lost_s));
    if (!find_gain(finding, facts, error) ||
        !word(facts, finding->rule, &finding->summary, &finding->advice, error))
        return false;
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(blames), compare_blames);
    for (const GList *at = sorted; at && finding->causes->len < MAX_CAUSES; at = at->next)
        if (!add_cause(finding, at->data, facts, error))
            return false;
    /* The advice of a cause is the more specific. */
    if (finding->causes->len) {
        g_free(finding->advice);
        finding->advice = g_strdup(((Cause *)finding->causes->pdata[0])->advice);
    }
    return true;
}

static void cause_free(gpointer data)
{
    Cause *cause = data;
    g_array_unref(cause->ranks);
    g_free(cause->summary);
    g_free(cause->advice);
    g_free(cause);
}

/* Lists the sites, and returns the largest loss at the costliest of them. */
static int64_t rank_sites(Finding *finding, GHashTable *by_site, const GArray *losses)
{
    g_autoptr(GArray) sorted = sums_largest_first(by_site);
    for (guint at = 0; at < sorted->len; at++)
        g_array_append_val(finding->sites, g_array_index(sorted, Sum, at).key);
    Loss worst = {0};
    for (guint at = 0; at < losses->len; at++) {
        const Loss *loss = &g_array_index(losses, Loss, at);
        if (loss->site == g_array_index(finding->sites, int64_t, 0) &&
            loss->seconds > worst.seconds)
            worst = *loss;
    }
    return worst.loss;
}

Finding *finding_new(const Knowledge *knowledge, const Rule *rule, Facts *facts, GArray *losses,
                     GError **error)
{
    g_autoptr(Finding) finding = g_new0(Finding, 1);
    finding->rule = rule;
    finding->sites = g_array_new(FALSE, FALSE, sizeof(int64_t));
    finding->causes = g_ptr_array_new_with_free_func(cause_free);
    g_autoptr(GHashTable) by_rank = sums_new();
    g_autoptr(GHashTable) by_site = sums_new();
    double variance = 0, measured_s = 0, mean_s = 0;
    for (guint at = 0; at < losses->len; at++) {
        const Loss *loss = &g_array_index(losses, Loss, at);
        sums_add(by_rank, loss->rank, loss->seconds);
        sums_add(by_site, loss->site, loss->seconds);
        finding->lost_s += loss->seconds;
        variance += loss->variance;
        measured_s += loss->measured_s;
    }
    sqlite3_stmt *job = facts_query(facts, "SELECT ranks, elapsed_s FROM job", "");
    if (sqlite3_step(job) != SQLITE_ROW)
        return NULL;
    double elapsed_s = facts_number(job, 1);
    finding->severity = finding->lost_s / (facts_number(job, 0) * elapsed_s);
    finding->margin_s = 1.96 * sqrt(variance);
    finding->measured = measured_s >= MEASURED_FROM * finding->lost_s;
    /* What a sample or two suggests may not be there at all. */
    if (!(finding->severity >= rule->threshold) ||
        finding->lost_s <= MAX(finding->margin_s, LEAST_LOST_S))
        return NULL;
    finding->ranks = named_ranks(by_rank, &mean_s);
    int64_t worst = rank_sites(finding, by_site, losses);
    return explain(finding, knowledge, facts, losses, worst, MIN(1, mean_s / elapsed_s), error)
               ? g_steal_pointer(&finding)
               : NULL;
}

void finding_free(Finding *finding)
{
    g_array_unref(finding->sites);
    g_clear_pointer(&finding->ranks, g_array_unref);
    g_clear_pointer(&finding->culprits, g_array_unref);
    g_ptr_array_unref(finding->causes);
    g_free(finding->summary);
    g_free(finding->advice);
    g_free(finding);
}
