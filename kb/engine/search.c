#include "kb/engine/search.h"

/* A problem is followed from this share of the threshold at which it is reported. */
#define FOLLOWED_FROM 0.5

/* What was refuted is suspected again once the job's age, or the site's time, changes this much. */
#define CHANGE 2

struct Search {
    const Knowledge *knowledge;
    GHashTable *failures;
    GHashTable *sites; /* by ID: a Lead for each rule */
};

typedef struct {
    Fit fit;
    double since_s, at_stake; /* the job's age and the share in question, when it was refuted */
    double seconds[FIT_CONFIRMED + 1]; /* in this round */
} Lead;

Search *search_new(const Knowledge *knowledge)
{
    Search *search = g_new(Search, 1);
    *search = (Search){knowledge, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return search;
}

void search_free(Search *search)
{
    g_hash_table_unref(search->failures);
    g_hash_table_unref(search->sites);
    g_free(search);
}

/* Returns the IDs of the sites that took any time. */
static GHashTable *sum_losses(Search *search, Facts *facts)
{
    const GPtrArray *rules = search->knowledge->rules;
    GHashTable *active = g_hash_table_new(NULL, NULL);
    g_auto(Matching) matching = matching_new(search->knowledge, facts, search->failures);
    for (guint at = 0; at < matching.losses->len; at++) {
        const Loss *loss = &g_array_index(matching.losses, Loss, at);
        gpointer site = GSIZE_TO_POINTER(loss->site);
        Lead *leads = g_hash_table_lookup(search->sites, site);
        if (!leads)
            g_hash_table_insert(search->sites, site, leads = g_new0(Lead, rules->len));
        g_hash_table_add(active, site);
        FOR_EACH (const Rule, rule, rules)
            if (rule->enabled)
                leads[rule_at].seconds[matching_fit(&matching, rule, at)] += loss->seconds;
    }
    return active;
}

static Fit reconsider(const Lead *lead, double least_s, double at_stake, double age_s)
{
    if (lead->seconds[FIT_CONFIRMED] > least_s)
        return FIT_CONFIRMED;
    /* What refuted it is no longer measured, and that alone is no reason for doubt. */
    bool settled = lead->fit == FIT_REFUTED && age_s < CHANGE * lead->since_s &&
                   at_stake < CHANGE * lead->at_stake && at_stake * CHANGE > lead->at_stake;
    if (lead->seconds[FIT_SUSPECTED] + lead->seconds[FIT_CONFIRMED] > least_s && !settled)
        return FIT_SUSPECTED;
    return lead->fit != FIT_APART || lead->seconds[FIT_REFUTED] > least_s ? FIT_REFUTED : FIT_APART;
}

/* That each of the many first guesses fails at a site is no news. */
static bool is_news(const Rule *rule, Fit before, Fit after)
{
    bool goes_deeper = false;
    FOR_EACH (const Rule, parent, rule->parents)
        goes_deeper |= parent->parents->len > 0;
    return after != before && (before != FIT_APART || after != FIT_REFUTED || goes_deeper);
}

GArray *search_round(Search *search, Facts *facts, double age_s)
{
    const GPtrArray *rules = search->knowledge->rules;
    GArray *verdicts = g_array_new(FALSE, FALSE, sizeof(Verdict));
    g_autoptr(GHashTable) active = sum_losses(search, facts);
    double total_s = facts_ranks(facts) * facts_elapsed_s(facts);
    FOR_EACH_VALUE (void, site, active) {
        Lead *leads = g_hash_table_lookup(search->sites, site);
        for (guint at = rules->len; at--;) {
            const Rule *rule = rules->pdata[at];
            Lead *lead = &leads[at];
            double open_s = lead->seconds[FIT_SUSPECTED] + lead->seconds[FIT_CONFIRMED];
            double at_stake = (open_s + lead->seconds[FIT_REFUTED]) / total_s;
            Fit fit = reconsider(lead, FOLLOWED_FROM * rule->threshold * total_s, at_stake, age_s);
            Verdict verdict = {rule, (int64_t)GPOINTER_TO_SIZE(site), fit,
                               fit == FIT_REFUTED ? at_stake : open_s / total_s};
            if (is_news(rule, lead->fit, fit))
                g_array_append_val(verdicts, verdict);
            *lead = fit == lead->fit ? (Lead){fit, lead->since_s, lead->at_stake}
                                     : (Lead){fit, age_s, at_stake};
        }
    }
    return verdicts;
}

unsigned search_measures(const Search *search, int64_t site)
{
    const Lead *leads = g_hash_table_lookup(search->sites, GSIZE_TO_POINTER(site));
    unsigned measures = 0;
    FOR_EACH (const Rule, rule, search->knowledge->rules)
        if (leads && leads[rule_at].fit >= FIT_SUSPECTED)
            measures |= rule->measures;
    return measures;
}
