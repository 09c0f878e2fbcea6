#include "aggregator/analysis/comparison.h"

#include "aggregator/analysis/naming.h"

#include <math.h>

#define SIGMAS 3 /* by which extra time must stand out from the noise of sampling */

/* As shares of the wait. */
#define LEAST_EXPLAINED 0.1
#define WELL_EXPLAINED 0.8
#define OVER_EXPLAINED 1.3

/* The culprit's time less the waiters', in one function or on one line. */
typedef struct {
    const Wire__Place *place;
    double extra_s, variance, own_s, blocked_s;
} Difference;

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

Comparison comparison_new(double tick_s, double waited_s, bool is_specific)
{
    return (Comparison){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        g_hash_table_new_full(NULL, NULL, NULL, g_free), tick_s, waited_s,
                        is_specific};
}

void comparison_clear(Comparison *comparison)
{
    g_hash_table_unref(comparison->functions);
    g_hash_table_unref(comparison->lines);
}

void comparison_add(Comparison *comparison, const Wire__Place *place, double weight, double seconds,
                    bool blocked)
{
    if (!place || !(seconds > 0))
        return;
    Difference *function = difference_for(comparison->functions, activity_key(place), place);
    difference_for(comparison->lines, (gpointer)place, place)->extra_s += weight * seconds;
    function->extra_s += weight * seconds;
    function->own_s += weight > 0 ? seconds : 0;
    if (blocked)
        function->blocked_s += weight > 0 ? seconds : 0;
    else
        function->variance += weight * weight * seconds * comparison->tick_s;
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
    gpointer key = activity_key(function->place);
    FOR_EACH_VALUE (const Difference, line, comparison->lines)
        if ((!worst || line->extra_s > worst->extra_s ||
             (line->extra_s == worst->extra_s && line->place->id < worst->place->id)) &&
            activity_key(line->place) == key)
            worst = line;
    return worst ? worst->place : function->place;
}

/* Clears the functions that do not stand out, and returns the extra time of the rest. */
static double keep_outstanding(const Comparison *comparison, double *waiters_extra_s)
{
    double extra_s = 0, window_s = comparison->waited_s;
    FOR_EACH_VALUE (const Difference, function, comparison->functions)
        window_s += function->own_s - function->extra_s;
    FOR_EACH_VALUE (Difference, function, comparison->functions) {
        if (-function->extra_s > SIGMAS * sqrt(function->variance))
            *waiters_extra_s -= function->extra_s;
        if (!stands_out(function, window_s) ||
            function->extra_s < LEAST_EXPLAINED * comparison->waited_s)
            function->extra_s = 0;
        extra_s += function->extra_s;
    }
    return extra_s;
}

/* With more extra work than waiting, some delays other calls. Only a clear fit is believed. */
static double keep_fitting(const Comparison *comparison, double extra_s)
{
    const Difference *fitting = NULL;
    int fits = 0;
    FOR_EACH_VALUE (const Difference, function, comparison->functions) {
        double share = function->extra_s / comparison->waited_s;
        if (function->extra_s == extra_s || (share >= WELL_EXPLAINED && share <= OVER_EXPLAINED)) {
            fitting = function;
            fits++;
        }
    }
    FOR_EACH_VALUE (Difference, function, comparison->functions)
        if (fits != 1 || function != fitting)
            function->extra_s = 0;
    return fits == 1 ? fitting->extra_s : 0;
}

bool comparison_conclude(Comparison *comparison, Wait blame, double each_waited_s, GArray *delays)
{
    double waiters_extra_s = 0, waited_s = comparison->waited_s;
    double extra_s = keep_outstanding(comparison, &waiters_extra_s);
    double offset = CLAMP(MIN(waiters_extra_s, extra_s - waited_s) / extra_s, 0, 1);
    if (!comparison->is_specific && extra_s > OVER_EXPLAINED * waited_s) {
        double fitting_s = keep_fitting(comparison, extra_s);
        offset = fitting_s == extra_s ? offset : 0;
        extra_s = fitting_s;
    }
    FOR_EACH_VALUE (const Difference, function, comparison->functions) {
        if (!(function->extra_s > 0))
            continue;
        Delay delay = {blame.culprit,
                       worst_line(comparison, function),
                       activity_key(function->place),
                       blame.seconds * function->extra_s / MAX(extra_s, WELL_EXPLAINED * waited_s),
                       function->extra_s * each_waited_s / waited_s,
                       function->blocked_s / function->own_s,
                       offset};
        g_array_append_val(delays, delay);
    }
    return extra_s > 0;
}
