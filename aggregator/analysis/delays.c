#include "aggregator/analysis/delays.h"

#include "aggregator/analysis/comparison.h"
#include "aggregator/analysis/eras.h"

#define MAX_COMPARED 16 /* waiters */
#define MAX_CHAIN 256
#define LEAST_TIED_S 0.3 /* of each waiter's time, for its samples to tell enough */

/* As shares of the wait. */
#define OWN_DOING 0.3
#define MUTUAL 0.8

static int compare_waits(gconstpointer a, gconstpointer b)
{
    const Wait *first = a, *second = b;
    return first->seconds != second->seconds ? COMPARE(second->seconds, first->seconds)
                                             : COMPARE(first->culprit, second->culprit);
}

static void add_to(GArray *sums, GHashTable *positions, int rank, Wait wait)
{
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, GINT_TO_POINTER(rank)));
    wait.culprit = rank;
    if (position) {
        g_array_index(sums, Wait, position - 1).seconds += wait.seconds;
    } else {
        g_array_append_val(sums, wait);
        g_hash_table_insert(positions, GINT_TO_POINTER(rank), GUINT_TO_POINTER(sums->len));
    }
}

/* Sums for each culprit; or, given a `culprit`, for each rank that waited for it. */
static GArray *sum_waits(const Site *site, Part part, int culprit)
{
    GArray *sums = g_array_new(FALSE, FALSE, sizeof(Wait));
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Usage, usage, site->usages)
        for (guint at = 0; at < usage->waits->len; at++) {
            Wait wait = g_array_index(usage->waits, Wait, at);
            if (wait.part == part && (culprit == NO_RANK || wait.culprit == culprit))
                add_to(sums, positions, culprit == NO_RANK ? wait.culprit : usage->rank->number,
                       wait);
        }
    g_array_sort(sums, compare_waits);
    return sums;
}

GArray *site_waits(const Site *site, Part part)
{
    return sum_waits(site, part, NO_RANK);
}

/* With no rank, that of all. */
static double own_wait_s(const Site *site, Part part, const Rank *rank)
{
    double seconds = 0;
    FOR_EACH (const Usage, usage, site->usages)
        seconds += !rank || usage->rank == rank ? usage->parts[part].seconds : 0;
    return seconds;
}

/* A rank that works no more than its waiter, and waits itself, only passes a delay on. */
static const Rank *origin_of_delay(const Analysis *analysis, const Rank *culprit,
                                   const Rank *waiter, double waited_s)
{
    const Rank *rank = culprit;
    for (int steps = 0; rank && rank != waiter && steps < MAX_CHAIN; steps++) {
        if (rank_useful_s(rank) - rank_useful_s(waiter) >= OWN_DOING * waited_s)
            return rank;
        rank = rank->longest_wait_s >= OWN_DOING * waited_s ? analysis_rank(analysis, rank->culprit)
                                                            : NULL;
    }
    return culprit;
}

/* Adds a rank's profile, `weight` times. Time lost to the scheduler is no function's fault. */
static void add_profile(Comparison *comparison, const Analysis *analysis, const Rank *rank,
                        double weight, const double era_weights[ERAS])
{
    g_autoptr(GArray) lines = rank_lines(analysis, rank, era_weights);
    for (guint at = 0; at < lines->len; at++) {
        const Line *line = &g_array_index(lines, Line, at);
        comparison_add(comparison, line->place, weight, line->running_s, false);
        comparison_add(comparison, line->place, weight, line->blocked_s, true);
    }
}

/* One culprit's part in the waits at a site, and the ranks that waited most for it. */
typedef struct {
    const Analysis *analysis;
    const Site *site;
    Wait blame;
    double own; /* of all waiting for it, the share that `blame` is */
    const Rank *culprit;
    const Wait *waiters;
    guint count;
    double total_s, each_waited_s;
} Case;

/* Time in a call counts as far as the rank was not waiting there, which has causes of its own. */
static double busy_share(const Case *c, const Tally *work)
{
    const Usage *usage = analysis_usage(c->analysis, work->place, work->rank);
    return usage && usage->time.seconds > 0 ? usage_busy_s(usage) / usage->time.seconds : 1;
}

/* By the samples that the kernel tied to these very waits. */
static bool compare_stretches(const Case *c, double least_s, GArray *delays)
{
    double waited_s = 0;
    FOR_EACH (const Usage, usage, c->site->usages)
        waited_s += usage->rank == c->culprit ? c->own * usage->tied_s[c->blame.part] : 0;
    if (!(waited_s > least_s))
        return false;
    /* Each waiter counts the same samples of the late rank again. */
    double waiters = c->blame.seconds / c->each_waited_s;
    g_auto(Comparison) comparison =
        comparison_new(rank_tick_s(c->culprit) * (1 + waiters) / 2, waited_s, true);
    FOR_EACH (const Tally, work, c->culprit->delays) {
        const Usage *at = analysis_usage(c->analysis, work->via, work->rank);
        if (!at || at->site != c->site || work->index >> 1 != c->blame.part)
            continue;
        const Wire__Place *place = summary_place(c->analysis->summary, work->place);
        comparison_add(&comparison, place, 1, seconds_of(work->count) * busy_share(c, work),
                       work->index % 2);
        comparison_add(&comparison, place, -1, seconds_of(work->sum), work->index % 2);
    }
    return comparison_conclude(&comparison, c->blame, c->each_waited_s, delays);
}

static double transfer_s(const Rank *rank)
{
    double seconds = 0;
    FOR_EACH (const Usage, usage, rank->usages)
        seconds += usage->parts[PART_TRANSFER].seconds;
    return seconds;
}

/* The two sides of a transfer are different calls, so only what the late rank has more counts. */
static void add_transfers(Comparison *comparison, const Rank *late, const Rank *waiter)
{
    double own_s = transfer_s(late), more_s = own_s - transfer_s(waiter);
    FOR_EACH (const Usage, usage, late->usages)
        comparison_add(comparison, usage->site->place, 1,
                       usage->parts[PART_TRANSFER].seconds * more_s / own_s, false);
}

/* By all samples from the eras in which the waiting went on. */
static bool compare_profiles(const Case *c, GArray *delays)
{
    const Analysis *analysis = c->analysis;
    const Rank *worst = analysis_rank(analysis, c->waiters[0].culprit);
    const Rank *origin =
        origin_of_delay(analysis, c->culprit, worst, c->own * c->waiters[0].seconds);
    /* Ranks that delay each other equally differ in their totals by chance alone. */
    if (own_wait_s(c->site, c->blame.part, origin) >= MUTUAL * c->each_waited_s)
        return false;
    double era_weights[ERAS];
    weigh_eras(c->site, worst, era_weights);
    g_auto(Comparison) comparison = comparison_new(rank_tick_s(origin), c->each_waited_s, false);
    add_profile(&comparison, analysis, origin, 1, era_weights);
    add_transfers(&comparison, origin, worst);
    for (guint at = 0; at < c->count; at++)
        add_profile(&comparison, analysis, analysis_rank(analysis, c->waiters[at].culprit),
                    -c->waiters[at].seconds / c->total_s, era_weights);
    return comparison_conclude(&comparison, (Wait){c->blame.part, origin->number, c->blame.seconds},
                               c->each_waited_s, delays);
}

void delays_of_work(const Analysis *analysis, const Site *site, Wait blame, double own,
                    GArray *delays)
{
    g_autoptr(GArray) sums = sum_waits(site, blame.part, blame.culprit);
    blame.seconds *= own;
    Case c = {analysis,
              site,
              blame,
              own,
              analysis_rank(analysis, blame.culprit),
              (Wait *)(void *)sums->data,
              MIN(sums->len, MAX_COMPARED)};
    for (guint at = 0; at < c.count; at++)
        c.total_s += c.waiters[at].seconds;
    if (!c.culprit || !(c.total_s > 0))
        return;
    for (guint at = 0; at < c.count; at++)
        c.each_waited_s += own * c.waiters[at].seconds * c.waiters[at].seconds / c.total_s;
    if (compare_stretches(&c, MIN(blame.seconds / 2, LEAST_TIED_S * c.count), delays))
        return;
    /* Whole profiles are dear to compare, and tell little of one culprit among many. */
    if (blame.seconds * MAX_COMPARED < own_wait_s(site, blame.part, NULL) ||
        !compare_profiles(&c, delays))
        compare_stretches(&c, 0, delays);
}
