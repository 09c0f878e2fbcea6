#include "aggregator/analysis/gaps.h"

#include "kb/engine/wording.h"

#include <inttypes.h>

#define NOTABLE_SHARE 0.02

static void list_overflows(const Summary *summary, Summary *gaps)
{
    static const struct {
        Wire__Event event;
        const char *what, *why;
    } overflows[] = {
        {EVENT(LOST_TALLIES), "some samples and calls", "sums found the kernel's table full"},
        {EVENT(LOST_NOTICES), "the first calls at some sites", "notices found their ring full"},
        {EVENT(LOST_REQUESTS), "waits for some requests", "times, a rank had over 64 open"},
        {EVENT(LOST_MESSAGES), "waits for some messages",
         "times, over 64 were on their way to a rank"},
        {EVENT(LOST_PROCESSES), "some processes", "found no room in the kernel's tables"},
        {EVENT(LOST_RECORDS), "some call paths",
         "records of mappings or stacks found their ring full"},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(overflows); at++) {
        uint64_t count = summary_events(summary, overflows[at].event);
        if (count)
            summary_add_gap(gaps, overflows[at].what, "%" PRIu64 " %s", count, overflows[at].why);
    }
}

static void add_if_notable(Summary *gaps, double part, double whole, const char *what,
                           const char *why)
{
    g_autofree char *share = words_percent(part / whole);
    if (part > NOTABLE_SHARE * whole && whole > 0)
        summary_add_gap(gaps, what, "%s %s", share, why);
}

static void list_by_ranks(const Analysis *analysis, Summary *gaps)
{
    unsigned seen = g_hash_table_size(analysis->ranks), worlds = 0;
    double total_s = 0, preempted_s = 0;
    FOR_EACH_VALUE (const Rank, rank, analysis->ranks) {
        total_s += rank->elapsed_s;
        preempted_s += rank->preempted_s;
        worlds = MAX(worlds, rank->lives);
    }
    if (seen < analysis->world_size)
        summary_add_gap(gaps, "some ranks", "only %u of %u were seen on this node", seen,
                        analysis->world_size);
    if (worlds > 1)
        summary_add_gap(gaps, "each MPI program apart",
                        "the job ran %u, and their ranks are added up by number", worlds);
    add_if_notable(gaps, preempted_s, total_s, "the job's speed on free cores",
                   "of the ranks' time went on waiting for a core, which delays the others too");
}

static void list_by_sites(const Analysis *analysis, Summary *gaps)
{
    double unsplit_s = 0, unlined_s = 0;
    FOR_EACH_VALUE (const Site, site, analysis->sites) {
        unlined_s += site->place->line ? 0 : site->seconds;
        FOR_EACH (const Usage, usage, site->usages)
            unsplit_s += usage->parts[PART_UNSPLIT].seconds;
    }
    double total_s = analysis->elapsed_s * g_hash_table_size(analysis->ranks);
    add_if_notable(gaps, unsplit_s, total_s, "waiting apart from transfer, in some calls",
                   "of the time is in calls whose other side apa does not match");
    if (unlined_s > NOTABLE_SHARE * total_s)
        summary_add_gap(gaps, "source lines",
                        "the program has no debug information; build it with -g, or install its "
                        "debug package");
}

void analysis_list_gaps(const Analysis *analysis, Summary *gaps)
{
    const Summary *summary = analysis->summary;
    for (GTreeNode *at = g_tree_node_first(summary->gaps); at; at = g_tree_node_next(at))
        summary_add_gap(gaps, g_tree_node_key(at), "%s", (char *)g_tree_node_value(at));
    list_overflows(summary, gaps);
    list_by_ranks(analysis, gaps);
    list_by_sites(analysis, gaps);
    double samples = (double)summary_events(summary, EVENT(SAMPLES));
    double others = (double)summary_events(summary, EVENT(OTHER_THREADS));
    add_if_notable(gaps, samples - (double)summary_events(summary, EVENT(UNWOUND)), samples,
                   "the place of some samples", "of them did not unwind to the user's code");
    add_if_notable(gaps, others, samples + others, "threads other than the one that began MPI",
                   "of the samples fell on them");
    if (g_hash_table_size(analysis->ranks) && !analysis->phases.marker)
        summary_add_gap(gaps, "iterations",
                        "apa found no call that marks them and that it can afford to probe, so "
                        "phases are slices of time");
}
