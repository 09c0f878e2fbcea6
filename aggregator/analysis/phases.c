/* The number and the typical length of the job's iterations. */
#include "aggregator/analysis/analysis.h"

#include <math.h>

#define FEWEST_MARKED_PHASES 2
#define LEAST_SPAN_SHARE 0.1 /* of the rank's time that a loop must fill to be the job's */
#define FEWEST_GLIMPSED_PHASES 6
#define MOST_GLIMPSED_SPREAD 1.5
#define MEASURED_FROM 0.9

/* The phases that one rank closed at one marker: a run of the ordered tallies. */
typedef struct {
    Tally *const *buckets;
    guint length;
    double count, seconds, span_s;
} Histogram;

static double quantile_s(const Histogram *histogram, double share)
{
    double before = 0;
    for (guint at = 0; at < histogram->length; at++) {
        const Tally *bucket = histogram->buckets[at];
        before += (double)bucket->count;
        if (before >= share * histogram->count && bucket->count)
            return seconds_of(bucket->sum) / (double)bucket->count;
    }
    return NAN;
}

static Histogram histogram_at(const Summary *summary, const GPtrArray *tallies, guint start)
{
    Histogram histogram = {(Tally *const *)tallies->pdata + start};
    const Tally *first = histogram.buckets[0];
    for (; start + histogram.length < tallies->len; histogram.length++) {
        const Tally *bucket = histogram.buckets[histogram.length];
        if (bucket->kind != first->kind || bucket->rank != first->rank ||
            bucket->place != first->place)
            break;
        histogram.count += (double)bucket->count;
        histogram.seconds += seconds_of(bucket->sum);
    }
    Tally span = summary_get(summary, KIND(PHASE_SPAN), first->rank, first->place, 0);
    histogram.span_s = MAX(histogram.seconds, seconds_of(span.sum));
    return histogram;
}

/* Any real loop is better than slices of time, and the one that probes saw most of is the best. */
static double merit(const Summary *summary, const Histogram *histogram)
{
    const Tally *first = histogram->buckets[0];
    double elapsed_s = seconds_of(summary_get(summary, KIND(ELAPSED), first->rank, 0, 0).sum);
    if (!first->place)
        return histogram->seconds * 1e-12;
    bool is_loop = histogram->count >= FEWEST_MARKED_PHASES && histogram->seconds > 0 &&
                   histogram->span_s >= LEAST_SPAN_SHARE * elapsed_s;
    /* A few glimpses stand for the rest only if they are alike. */
    if (histogram->seconds < histogram->span_s / 2)
        is_loop &= histogram->count >= FEWEST_GLIMPSED_PHASES &&
                   quantile_s(histogram, 0.75) < MOST_GLIMPSED_SPREAD * quantile_s(histogram, 0.25);
    return is_loop ? histogram->span_s + histogram->seconds : 0;
}

Phases analysis_phases(const Summary *summary)
{
    g_autoptr(GPtrArray) tallies = summary_tallies(summary);
    Histogram best = {0};
    for (guint at = 0; at < tallies->len; at++) {
        if (((const Tally *)tallies->pdata[at])->kind != KIND(PHASE))
            continue;
        Histogram histogram = histogram_at(summary, tallies, at);
        if (merit(summary, &histogram) > (best.length ? merit(summary, &best) : 0))
            best = histogram;
        at += histogram.length - 1;
    }
    if (!best.length)
        return (Phases){NULL, NAN, NAN};
    const Tally *first = best.buckets[0];
    /* n passes of the marker have n - 1 gaps between them. */
    Phases phases = {summary_place(summary, first->place),
                     round(best.count * best.span_s / best.seconds) + (first->place != 0),
                     quantile_s(&best, 0.5), best.seconds >= MEASURED_FROM * best.span_s};
    for (uint32_t tenth = 0; tenth < G_N_ELEMENTS(phases.by_mpi_share); tenth++)
        phases.by_mpi_share[tenth] =
            (double)summary_get(summary, KIND(PHASE_MPI), first->rank, first->place, tenth).count;
    return phases;
}
