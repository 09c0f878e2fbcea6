#include "aggregator/guide.h"

#include "aggregator/analysis/publish.h"
#include "kb/engine/search.h"

#include <time.h>

#define SHORTEST_ROUND_S 0.3
#define EAGER_ROUNDS 2
#define MAX_STEPS 1000

/* A rule may not take from the job's cores what it may take in a report. */
#define RULE_STEPS 200000
#define RULE_STEPS_PER_SITE 2000

/* A site's latencies are given up only on this much evidence, for they are dear to get back. */
#define LATENCY 1U
#define SETTLED_AGE_S 10
#define SETTLED_ROUND_S 1.5

struct Guide {
    Search *search;
    Facts *facts;
    Summary *recent; /* the tallies since the last round, and all places */
    double share, next_s;
    unsigned rounds, steps;
    RequestSink *sink;
    void *data;
};

Guide *guide_new(const Knowledge *knowledge, double share, RequestSink *sink, void *data)
{
    Guide *guide = g_new(Guide, 1);
    *guide = (Guide){search_new(knowledge), facts_new(), summary_new(), share,
                     .sink = sink,          .data = data};
    /* Compiles the rules now, before the job needs the cores. */
    g_autoptr(Analysis) nothing = analysis_new(guide->recent);
    analysis_publish(nothing, NULL, guide->facts);
    g_array_unref(search_round(guide->search, guide->facts, 0));
    return guide;
}

void guide_free(Guide *guide)
{
    search_free(guide->search);
    facts_free(guide->facts);
    summary_free(guide->recent);
    g_free(guide);
}

static unsigned measures_at(const Guide *guide, const Analysis *analysis, uint64_t site,
                            double age_s)
{
    bool settled = age_s >= SETTLED_AGE_S && analysis->elapsed_s >= SETTLED_ROUND_S;
    return search_measures(guide->search, (int64_t)site) | (settled ? 0 : LATENCY);
}

static void send_requests(const Guide *guide, const Analysis *analysis, double age_s)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_VALUE (Usage, usage, analysis->usages) {
        Wire__Request request = {PROTOBUF_C_MESSAGE_INIT(&wire__request__descriptor), usage->place,
                                 measures_at(guide, analysis, usage->site->place->id, age_s)};
        if (usage->site->seconds > 0 && g_hash_table_add(places, &usage->place))
            g_ptr_array_add(sites, g_memdup2(&request, sizeof request));
    }
    Wire__Requests requests = {PROTOBUF_C_MESSAGE_INIT(&wire__requests__descriptor), sites->len,
                               (Wire__Request **)sites->pdata};
    if (sites->len)
        guide->sink(&requests, guide->data);
}

static GBytes *record(Guide *guide, const Analysis *analysis, const GArray *verdicts, double age_s)
{
    g_autoptr(Summary) steps = summary_new();
    for (guint at = 0; at < verdicts->len && guide->steps < MAX_STEPS; at++) {
        const Verdict *verdict = &g_array_index(verdicts, Verdict, at);
        Wire__Step step = {PROTOBUF_C_MESSAGE_INIT(&wire__step__descriptor),
                           guide->steps++,
                           age_s,
                           verdict->rule->id,
                           verdict->site,
                           (Wire__Verdict)(verdict->fit - FIT_REFUTED),
                           verdict->severity,
                           measures_at(guide, analysis, verdict->site, age_s)};
        summary_add_step(steps, &step);
    }
    return g_tree_nnodes(steps->steps) ? summary_pack(steps) : NULL;
}

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

GBytes *guide_receive(Guide *guide, const void *summary, size_t size, double age_s)
{
    summary_merge(guide->recent, summary, size, NULL);
    if (age_s < guide->next_s && guide->rounds >= EAGER_ROUNDS &&
        !summary_events(guide->recent, EVENT(ONSETS)))
        return NULL;
    double began_s = cpu_s();
    g_autoptr(Analysis) analysis = analysis_new(guide->recent);
    if (analysis->elapsed_s < SHORTEST_ROUND_S)
        return NULL;
    analysis_publish(analysis, NULL, guide->facts);
    facts_limit_steps(guide->facts, RULE_STEPS + RULE_STEPS_PER_SITE *
                                                     (int64_t)g_hash_table_size(analysis->usages));
    g_autoptr(GArray) verdicts = search_round(guide->search, guide->facts, age_s);
    send_requests(guide, analysis, age_s);
    GBytes *steps = record(guide, analysis, verdicts, age_s);
    g_hash_table_remove_all(guide->recent->tallies);
    guide->rounds++;
    guide->next_s = age_s + (cpu_s() - began_s) / guide->share;
    return steps;
}
