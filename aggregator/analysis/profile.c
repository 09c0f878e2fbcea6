#include "aggregator/analysis/profile.h"

#include "aggregator/analysis/delays.h"
#include "aggregator/analysis/naming.h"

#include <math.h>

static Function *function_for(GHashTable *functions, const Wire__Place *place)
{
    Function *function = g_hash_table_lookup(functions, activity_key(place));
    if (!function) {
        function = g_new0(Function, 1);
        function->place = place;
        g_hash_table_insert(functions, activity_key(place), function);
    }
    return function;
}

static void add_time(GHashTable *functions, GHashTable *touched, const Wire__Place *place,
                     double seconds)
{
    if (!place || !(seconds > 0))
        return;
    Function *function = function_for(functions, place);
    function->rank_s += seconds;
    if (seconds > function->largest_s) {
        function->largest_s = seconds;
        function->place = place;
    }
    g_hash_table_add(touched, function);
}

/* While a rank on the path waits, the path runs through the work that it waits for. */
static void follow_waits(GHashTable *functions, const Usage *usage, double weight)
{
    const GArray *delays = usage->site->delays;
    for (guint at = 0; at < usage->waits->len; at++) {
        Wait wait = g_array_index(usage->waits, Wait, at);
        for (guint each = 0; each < delays->len; each++) {
            const Delay *delay = &g_array_index(delays, Delay, each);
            if (delay->part == wait.part && delay->waited_for == wait.culprit)
                function_for(functions, delay->place)->critical_s +=
                    weight * wait.seconds * delay->seconds / delay->waited_s;
        }
    }
}

/* `weight` is how much of the critical path runs through this rank. */
static void add_rank(const Analysis *analysis, GHashTable *functions, const Rank *rank,
                     double weight)
{
    g_autoptr(GHashTable) touched = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) lines = rank_lines(analysis, rank, NULL);
    for (guint at = 0; at < lines->len; at++) {
        const Line *line = &g_array_index(lines, Line, at);
        add_time(functions, touched, line->place,
                 line->running_s + line->blocked_s + line->preempted_s);
    }
    FOR_EACH (const Usage, usage, rank->usages) {
        add_time(functions, touched, usage->site->place, usage_busy_s(usage));
        if (weight > 0)
            follow_waits(functions, usage, weight);
    }
    FOR_EACH_VALUE (Function, function, touched) {
        function->mean_s += function->rank_s / g_hash_table_size(analysis->ranks);
        function->most_s = MAX(function->most_s, function->rank_s);
        function->critical_s += weight * function->rank_s;
        function->rank_s = 0;
    }
}

GHashTable *analysis_profile(const Analysis *analysis)
{
    GHashTable *functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double blamed_s = 0;
    FOR_EACH_VALUE (const Site, site, analysis->sites)
        for (guint at = 0; at < site->delays->len; at++) {
            const Delay *delay = &g_array_index(site->delays, Delay, at);
            function_for(functions, delay->place)->caused_s += delay->seconds;
            analysis_rank(analysis, delay->culprit)->blamed_s += delay->seconds;
            blamed_s += delay->seconds;
        }
    FOR_EACH_VALUE (const Rank, rank, analysis->ranks)
        add_rank(analysis, functions, rank,
                 blamed_s > 0 ? rank->blamed_s / blamed_s
                              : 1.0 / g_hash_table_size(analysis->ranks));
    return functions;
}

double function_moving_share(const Function *function, const Analysis *analysis)
{
    double imbalance_s = function->caused_s / g_hash_table_size(analysis->ranks);
    return imbalance_s > 0 ? MAX(0, 1 - (function->most_s - function->mean_s) / imbalance_s) : NAN;
}
