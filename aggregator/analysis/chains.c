/* Follows each wait through the waits of the rank that it was for, to the work at their start. */
#include "aggregator/analysis/delays.h"
#include "aggregator/analysis/partners.h"

#include <math.h>

/* The causes of a wait that is smaller than this share of the job are not looked for. */
#define WORTH_EXPLAINING 0.001
#define WORTH_AN_EPISODE_S 0.05
#define MAX_CULPRITS 256 /* at one site */
#define MAX_CHAIN 256
#define LEAST_SHARE 0.05 /* of a wait, for its own or its relayed portion to be followed */

typedef struct {
    const Analysis *analysis;
    GHashTable *found; /* arrays of Delay, by site, part and late rank; empty while under way */
    int depth;
} Chains;

static void add_delay(GArray *delays, Delay delay)
{
    for (guint at = 0; at < delays->len; at++) {
        Delay *known = &g_array_index(delays, Delay, at);
        if (known->culprit == delay.culprit && known->place == delay.place) {
            known->seconds += delay.seconds;
            return;
        }
    }
    g_array_append_val(delays, delay);
}

static const GArray *explain(Chains *chains, const Site *site, Wait blame);

/* The late rank's own waits at `held` pass on their causes, for `seconds` of waiting. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_CHAIN bounds it. */
static void inherit(Chains *chains, const Usage *held, double seconds, GArray *delays)
{
    double total_s = held->time.seconds - usage_busy_s(held);
    for (guint at = 0; at < held->waits->len; at++) {
        Wait wait = g_array_index(held->waits, Wait, at);
        if (!(wait.seconds >= LEAST_SHARE * total_s && total_s > 0))
            continue;
        const GArray *causes = explain(chains, held->site, wait);
        for (guint each = 0; each < causes->len; each++) {
            Delay delay = g_array_index(causes, Delay, each);
            delay.seconds *= seconds * wait.seconds / total_s / delay.waited_s;
            add_delay(delays, delay);
        }
    }
}

/* Of all ranks' waits of one part at a site for one rank. `blame.seconds` does not matter. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_CHAIN bounds it. */
static const GArray *explain(Chains *chains, const Site *site, Wait blame)
{
    g_autofree char *key = g_strdup_printf("%p %d %d", (void *)site, blame.part, blame.culprit);
    GArray *known = g_hash_table_lookup(chains->found, key);
    if (known)
        return known;
    known = g_array_new(FALSE, FALSE, sizeof(Delay));
    g_hash_table_insert(chains->found, g_steal_pointer(&key), known);
    Examination examination = {0};
    blame.seconds = 0;
    FOR_EACH (const Usage, usage, site->usages) {
        examination_add(&examination, usage, blame.part, blame.culprit);
        for (guint at = 0; at < usage->waits->len; at++) {
            Wait wait = g_array_index(usage->waits, Wait, at);
            blame.seconds +=
                wait.part == blame.part && wait.culprit == blame.culprit ? wait.seconds : 0;
        }
    }
    double relayed = portion_share(&examination.relayed, examination.for_causes_s);
    const Usage *held = analysis_usage(chains->analysis, examination.relayed.via, blame.culprit);
    g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(Delay));
    if (!held || !(relayed >= LEAST_SHARE))
        relayed = 0;
    if (relayed <= 1 - LEAST_SHARE)
        delays_of_work(chains->analysis, site, blame, 1 - relayed, delays);
    if (++chains->depth <= MAX_CHAIN && held && relayed > 0)
        inherit(chains, held, relayed * blame.seconds, delays);
    chains->depth--;
    for (guint at = 0; at < delays->len; at++) {
        Delay delay = g_array_index(delays, Delay, at);
        delay.part = blame.part;
        delay.waited_for = blame.culprit;
        delay.waited_s = blame.seconds;
        g_array_append_val(known, delay);
    }
    return known;
}

void analysis_explain(Analysis *analysis)
{
    Chains chains = {analysis, g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                     (GDestroyNotify)g_array_unref)};
    double least_s = WORTH_EXPLAINING * analysis->elapsed_s * g_hash_table_size(analysis->ranks);
    FOR_EACH_VALUE (Site, site, analysis->sites)
        for (Part part = 0; part < PART_TRANSFER; part++) {
            double seconds = 0, in_episodes_s = 0;
            FOR_EACH (const Usage, usage, site->usages) {
                seconds += usage->parts[part].seconds;
                in_episodes_s += usage->episode_s[part];
            }
            if (!(seconds > least_s) && !(in_episodes_s > WORTH_AN_EPISODE_S))
                continue;
            g_autoptr(GArray) culprits = site_waits(site, part);
            for (guint at = 0; at < MIN(culprits->len, MAX_CULPRITS); at++) {
                const GArray *delays = explain(&chains, site, g_array_index(culprits, Wait, at));
                g_array_append_vals(site->delays, delays->data, delays->len);
            }
        }
    g_hash_table_unref(chains.found);
}
