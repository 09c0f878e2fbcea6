#include "kb/engine/finding.h"

#include "kb/engine/sums.h"
#include "kb/engine/wording.h"

#include <math.h>

#define MEASURED_FROM 0.95 /* share of the seconds that probes must have timed */
#define LEAST_LOST_S 0.1   /* less can be one stall of the machine */

/* An episode counts on its own if it is this long, and this many times over the threshold. */
#define SHORTEST_EPISODE_S 1.0
#define EPISODE_FACTOR 3

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)

/* Fills `current_waits`, and returns the ranks that were waited for. */
static GArray *note_waits(Facts *facts, const GArray *losses)
{
    FACTS_RUN(facts, "DELETE FROM current_losses", "");
    FACTS_RUN(facts, "DELETE FROM current_waits", "");
    for (guint at = 0; at < losses->len; at++)
        FACTS_RUN(facts, "INSERT INTO current_losses VALUES (?)", "l",
                  g_array_index(losses, Loss, at).loss);
    FACTS_RUN(facts,
              "INSERT INTO current_waits SELECT site, part, waited_for, sum(waits.seconds) FROM "
              "current_losses CROSS JOIN waits USING (loss) CROSS JOIN site_parts USING (loss) "
              "GROUP BY 1, 2, 3",
              "");
    g_autoptr(GHashTable) by_culprit = sums_new();
    sqlite3_stmt *row = facts_query(facts, "SELECT waited_for, claimed_s FROM current_waits", "");
    while (sqlite3_step(row) == SQLITE_ROW)
        sums_add(by_culprit, sqlite3_column_int(row, 0), sqlite3_column_double(row, 1));
    return sums_named_ranks(by_culprit, NULL);
}

static bool find_gain(Finding *finding, Facts *facts, GError **error)
{
    finding->gain = NAN;
    if (!finding->rule->gain)
        return true;
    sqlite3_stmt *query =
        facts_prepare_rule(facts, error, "SELECT (%s\n) FROM finding", finding->rule->gain);
    if (!query || !facts_step_rule(facts, query, error))
        return false;
    finding->gain = facts_number(query, 0);
    FACTS_RUN(facts, "UPDATE current_finding SET gain = ?", "d", finding->gain);
    return true;
}

/* `claimed_s` is all of the rows' time, of which only the episodes may count as lost. */
static void publish(Finding *finding, Facts *facts, int64_t worst_loss, double rank_share,
                    double claimed_s)
{
    double explained = 0;
    FOR_EACH (Cause, cause, finding->causes)
        explained += cause->share = MIN(1, cause->seconds / claimed_s);
    /* Mending the largest cause ends its waits at other calls too. */
    const Cause *largest = finding->causes->len ? finding->causes->pdata[0] : NULL;
    double saving = finding->severity;
    if (largest)
        saving += MAX(0, largest->saving - largest->seconds * finding->severity / finding->lost_s);
    g_autofree char *who = words_subject(finding->ranks, "Rank", "Each of ranks");
    g_autofree char *culprits = words_subject(finding->culprits, "rank", "one of ranks");
    g_autofree char *origin = largest ? words_subject(largest->ranks, "rank", "ranks") : NULL;
    FACTS_RUN(facts,
              "REPLACE INTO current_finding(rowid, loss, who, culprits, rank_share, severity, "
              "lost_s, explained, saving, origin) VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              "lssddddds", worst_loss, who, culprits, rank_share, finding->severity,
              finding->lost_s, MIN(1, explained), saving, origin);
}

static bool word(Finding *finding, Facts *facts, GHashTable *failures, GError **error)
{
    if (!find_gain(finding, facts, error))
        return false;
    causes_word(finding->causes, facts, failures);
    if (finding->causes->len)
        FACTS_RUN(facts, "UPDATE current_finding SET remedy = ?", "s",
                  ((Cause *)finding->causes->pdata[0])->advice);
    return rule_word(finding->rule, facts, &finding->summary, &finding->advice, &finding->evidence,
                     error);
}

/* Lists the sites, and returns the largest loss at the costliest of them. */
static int64_t rank_sites(Finding *finding, const GArray *losses)
{
    g_autoptr(GHashTable) by_site = sums_new();
    const Loss *loss = (const Loss *)(void *)losses->data, *worst = NULL;
    for (guint at = 0; at < losses->len; at++)
        sums_add(by_site, loss[at].site, loss[at].seconds);
    g_autoptr(GArray) sorted = sums_largest_first(by_site);
    for (guint at = 0; at < sorted->len; at++)
        g_array_append_val(finding->sites, g_array_index(sorted, Sum, at).key);
    for (guint at = 0; at < losses->len; at++)
        if (loss[at].site == g_array_index(finding->sites, int64_t, 0) &&
            (!worst || loss[at].seconds > worst->seconds))
            worst = &loss[at];
    return worst ? worst->loss : 0;
}

/* The span is that of the largest episode. */
static Loss sum_up(const GArray *losses)
{
    Loss sum = {0};
    double largest_s = 0;
    for (guint at = 0; at < losses->len; at++) {
        const Loss *loss = &g_array_index(losses, Loss, at);
        sum.seconds += loss->seconds;
        sum.variance += loss->variance;
        sum.measured_s += loss->measured_s;
        sum.episode_s += loss->episode_s;
        if (loss->episode_s > largest_s) {
            largest_s = loss->episode_s;
            sum.episode_span_s = loss->episode_span_s;
        }
    }
    return sum;
}

Finding *finding_new(const Knowledge *knowledge, const Rule *rule, Facts *facts,
                     const GArray *losses, GHashTable *failures, GError **error)
{
    Loss sum = sum_up(losses);
    double ranks = facts_ranks(facts), elapsed_s = facts_elapsed_s(facts);
    double in_episodes = sum.episode_s / (ranks * sum.episode_span_s);
    bool lasts = sum.seconds >= rule->threshold * ranks * elapsed_s;
    bool has_episode =
        sum.episode_span_s >= SHORTEST_EPISODE_S && in_episodes >= EPISODE_FACTOR * rule->threshold;
    double lost_s = lasts ? sum.seconds : sum.episode_s;
    double margin_s = 1.96 * sqrt(sum.variance * lost_s / sum.seconds);
    /* What a sample or two suggests may not be there at all. */
    if (!(lasts || has_episode) || !(elapsed_s > 0) || !(lost_s > MAX(LEAST_LOST_S, margin_s)))
        return NULL;
    bool is_episodic = 2 * sum.episode_s > lost_s;
    g_autoptr(Finding) finding = g_new(Finding, 1);
    *finding = (Finding){rule,
                         g_ptr_array_new(),
                         g_array_new(FALSE, FALSE, sizeof(int64_t)),
                         .culprits = note_waits(facts, losses),
                         .lost_s = lost_s,
                         .severity = lost_s / (ranks * elapsed_s),
                         .episode_severity = has_episode || is_episodic ? in_episodes : NAN,
                         .is_episodic = is_episodic,
                         .margin_s = margin_s,
                         .measured = sum.measured_s >= MEASURED_FROM * sum.seconds};
    g_autoptr(GHashTable) by_rank = sums_new();
    for (guint at = 0; at < losses->len; at++) {
        const Loss *loss = &g_array_index(losses, Loss, at);
        sums_add(by_rank, loss->rank, is_episodic ? loss->episode_s : loss->seconds);
    }
    double mean_s = 0;
    finding->ranks = sums_named_ranks(by_rank, &mean_s);
    mean_s *= is_episodic ? lost_s / sum.episode_s : 1;
    finding->causes = causes_find(knowledge, rule, facts, failures);
    publish(finding, facts, rank_sites(finding, losses), MIN(1, mean_s / elapsed_s), lost_s);
    return word(finding, facts, failures, error) ? g_steal_pointer(&finding) : NULL;
}

void finding_free(Finding *finding)
{
    g_ptr_array_unref(finding->path);
    g_array_unref(finding->sites);
    g_array_unref(finding->ranks);
    g_array_unref(finding->culprits);
    g_ptr_array_unref(finding->causes);
    g_clear_pointer(&finding->evidence, g_ptr_array_unref);
    g_free(finding->summary);
    g_free(finding->advice);
    g_free(finding);
}
