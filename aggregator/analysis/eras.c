#include "aggregator/analysis/eras.h"

#define EDGE_S 0.05 /* by which the ends of a sampled interval can be off */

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

void weigh_eras(const Site *site, const Rank *waiter, double weights[ERAS])
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    FOR_EACH (const Usage, usage, site->usages)
        if (usage->rank == waiter) {
            const GArray *own = usage->episodes->len ? usage->episodes : usage->intervals;
            g_array_append_vals(spans, own->data, own->len);
        }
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
