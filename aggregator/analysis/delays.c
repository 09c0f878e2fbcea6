#include "aggregator/analysis/delays.h"

#include "aggregator/analysis/naming.h"

#include <math.h>

#define ERAS 128
#define MAX_COMPARED 16 /* waiters, and culprits */
#define EDGE_S 0.05     /* by which the ends of a sampled interval can be off */
#define MAX_CHAIN 256
#define OWN_DOING 0.3
#define SIGMAS 3 /* by which extra time must stand out from the noise of sampling */
#define LEAST_EXPLAINED 0.1
#define WELL_EXPLAINED 0.8 /* extra work of this share of the wait is taken to be all of it */

/* The culprit's time less the waiters', in one function or on one line. */
typedef struct {
    const Wire__Place *place;
    double extra_s, variance, own_s, blocked_s;
} Difference;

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

/* The work that leads to a wait begins after the waiter's last stay at another site. */
static double start_of_work(const Rank *rank, double wait_start_s)
{
    double start_s = 0;
    for (guint at = 0; at < rank->intervals->len; at++) {
        Span span = g_array_index(rank->intervals, Span, at);
        if (span.start_s < wait_start_s - EDGE_S && span.end_s <= wait_start_s + EDGE_S)
            start_s = MAX(start_s, span.end_s);
    }
    return MIN(start_s, wait_start_s);
}

static double era_start_s(unsigned era)
{
    return fine_bucket_start(era, SUMMARY_ERA_BITS) * seconds_of(SUMMARY_ERA_UNIT_NS);
}

/* The share of each era in which `waiter` was waiting at the site, or working towards that. */
static void weigh_eras(const Site *site, const Rank *waiter, double weights[ERAS])
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    FOR_EACH (const Usage, usage, site->usages)
        if (usage->rank == waiter)
            g_array_append_vals(spans, usage->intervals->data, usage->intervals->len);
    spans_limit(spans, ERAS);
    for (guint at = 0; at < spans->len; at++) {
        Span *span = &g_array_index(spans, Span, at);
        span->start_s = start_of_work(waiter, span->start_s);
    }
    spans_merge(spans, 0);
    double last_s = 0;
    for (guint at = 0; at < waiter->intervals->len; at++)
        last_s = MAX(last_s, g_array_index(waiter->intervals, Span, at).end_s);
    for (unsigned era = 0; era < ERAS; era++) {
        double from = era_start_s(era), to = era_start_s(era + 1);
        if (last_s > from && last_s < to)
            to = last_s;
        weights[era] = spans->len ? 0 : 1;
        for (guint at = 0; at < spans->len; at++) {
            Span span = g_array_index(spans, Span, at);
            weights[era] += MAX(0, MIN(to, span.end_s) - MAX(from, span.start_s)) / (to - from);
        }
        weights[era] = MIN(weights[era], 1);
    }
}

typedef struct {
    const Summary *summary;
    GHashTable *functions, *lines; /* of Difference */
    double era_weights[ERAS];
} Comparison;

static Difference *difference_for(GHashTable *table, gpointer key, const Wire__Place *place)
{
    Difference *difference = g_hash_table_lookup(table, key);
    if (!difference) {
        difference = g_new0(Difference, 1);
        difference->place = place;
        g_hash_table_insert(table, key, difference);
    }
    return difference;
}

static gpointer function_key(const Wire__Place *place)
{
    g_autofree char *name = function_name(place);
    return (gpointer)g_intern_string(name);
}

/* Adds a rank's profile, `weight` times. Time lost to the scheduler is no function's fault. */
static void add_profile(Comparison *comparison, const Rank *rank, double weight)
{
    double sampled_s = 0;
    FOR_EACH (const Tally, tally, rank->code)
        sampled_s += seconds_of(tally->sum);
    /* Probes know the rank's total better than its samples do. */
    double scale = sampled_s > 0 ? CLAMP(rank_useful_s(rank) / sampled_s, 0.8, 1.25) : 1;
    FOR_EACH (const Tally, tally, rank->code) {
        const Wire__Place *place = summary_place(comparison->summary, tally->place);
        Wire__State state = tally->index % (1U << SUMMARY_STATE_BITS);
        double share = comparison->era_weights[MIN(tally->index >> SUMMARY_STATE_BITS, ERAS - 1)];
        if (!place || state == WIRE__STATE__PREEMPTED || !share)
            continue;
        double seconds = seconds_of(tally->sum) * scale * share;
        Difference *function = difference_for(comparison->functions, function_key(place), place);
        difference_for(comparison->lines, (gpointer)place, place)->extra_s += weight * seconds;
        function->extra_s += weight * seconds;
        function->own_s += weight > 0 ? seconds : 0;
        if (state == WIRE__STATE__BLOCKED)
            function->blocked_s += weight > 0 ? seconds : 0;
        else
            function->variance += weight * weight * seconds * rank_tick_s(rank);
    }
}

/*
 * Aligned ticks can make the two sides err in opposite directions. Even so, a function that takes
 * nearly all of the time on both has little noise.
 */
static bool stands_out(const Difference *function, double window_s)
{
    double both_s = 2 * function->own_s - function->extra_s;
    double variance = function->variance * CLAMP(2 * window_s / both_s - 1, 0.05, 1);
    return function->extra_s > SIGMAS * sqrt(variance);
}

static const Wire__Place *worst_line(const Comparison *comparison, const Difference *function)
{
    const Difference *worst = NULL;
    gpointer key = function_key(function->place);
    FOR_EACH_VALUE (const Difference, line, comparison->lines)
        if ((!worst || line->extra_s > worst->extra_s ||
             (line->extra_s == worst->extra_s && line->place->id < worst->place->id)) &&
            function_key(line->place) == key)
            worst = line;
    return worst ? worst->place : function->place;
}

static void add_delays(const Comparison *comparison, Wait blame, double each_waited_s,
                       GArray *delays)
{
    double extra_s = 0, window_s = each_waited_s;
    FOR_EACH_VALUE (const Difference, function, comparison->functions)
        window_s += function->own_s - function->extra_s;
    FOR_EACH_VALUE (Difference, function, comparison->functions) {
        if (!stands_out(function, window_s) || function->extra_s < LEAST_EXPLAINED * each_waited_s)
            function->extra_s = 0;
        extra_s += function->extra_s;
    }
    FOR_EACH_VALUE (const Difference, function, comparison->functions) {
        if (!(function->extra_s > 0))
            continue;
        Delay delay = {blame.culprit, worst_line(comparison, function),
                       blame.seconds * function->extra_s /
                           MAX(extra_s, WELL_EXPLAINED * each_waited_s),
                       function->extra_s, function->blocked_s / function->own_s};
        g_array_append_val(delays, delay);
    }
}

static double own_wait_s(const Site *site, Part part, const Rank *rank)
{
    double seconds = 0;
    FOR_EACH (const Usage, usage, site->usages)
        seconds += usage->rank == rank ? usage->parts[part].seconds : 0;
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

static void compare(const Analysis *analysis, const Site *site, Wait blame, GArray *delays)
{
    g_autoptr(GArray) sums = sum_waits(site, blame.part, blame.culprit);
    const Wait *waiters = (Wait *)(void *)sums->data;
    const Rank *culprit = analysis_rank(analysis, blame.culprit);
    guint count = MIN(sums->len, MAX_COMPARED);
    double total_s = 0, each_waited_s = 0;
    for (guint at = 0; at < count; at++)
        total_s += waiters[at].seconds;
    if (!culprit || !(total_s > 0))
        return;
    g_autoptr(GHashTable) functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Comparison comparison = {analysis->summary, functions, lines};
    weigh_eras(site, analysis_rank(analysis, waiters[0].culprit), comparison.era_weights);
    culprit = origin_of_delay(analysis, culprit, analysis_rank(analysis, waiters[0].culprit),
                              waiters[0].seconds);
    blame.culprit = culprit->number;
    add_profile(&comparison, culprit, 1);
    for (guint at = 0; at < count; at++) {
        double weight = waiters[at].seconds / total_s;
        add_profile(&comparison, analysis_rank(analysis, waiters[at].culprit), -weight);
        each_waited_s += weight * waiters[at].seconds;
    }
    /* Ranks that delay each other equally differ in their totals by chance alone. */
    if (own_wait_s(site, blame.part, culprit) < WELL_EXPLAINED * each_waited_s)
        add_delays(&comparison, blame, each_waited_s, delays);
}

GArray *site_delays(const Analysis *analysis, const Site *site, Part part)
{
    GArray *delays = g_array_new(FALSE, FALSE, sizeof(Delay));
    g_autoptr(GArray) culprits = site_waits(site, part);
    for (guint at = 0; at < MIN(culprits->len, MAX_COMPARED); at++)
        compare(analysis, site, g_array_index(culprits, Wait, at), delays);
    return delays;
}
