/* The number and the typical length of the job's iterations. */
#include "aggregator/analysis/analysis.h"

#include <math.h>

#define FEWEST_MARKED_PHASES 2
#define LEAST_SPAN_SHARE 0.1 /* of the rank's time that a loop must fill to be the job's */
#define FEWEST_GLIMPSED_PHASES 6
#define MOST_GLIMPSED_SPREAD 1.5
#define MEASURED_FROM 0.9
#define GROUPS_APART 6 /* buckets: about an eighth */
#define LEAST_GROUP 0.1
#define NAMED_BY_USER 1000
#define AS_GOOD 0.85
#define SLOWER 1.5

/* The phases that one rank closed at one marker: a run of the ordered tallies. */
typedef struct {
    Tally *const *buckets;
    guint length;
    double count, seconds, span_s, merit;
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
    const Wire__Place *marker = summary_place(summary, first->place);
    double weight = marker && !*marker->role ? NAMED_BY_USER : 1;
    return is_loop ? weight * (histogram->span_s + histogram->seconds) : 0;
}

/* Steps of two or more kinds, as when every other one does more, leave gaps in the histogram. */
static void find_lengths(Phases *phases, const Histogram *histogram)
{
    guint found = 0;
    Histogram group = {histogram->buckets};
    for (guint at = 0; at < histogram->length && found < MAX_PHASE_LENGTHS; at++) {
        const Tally *bucket = histogram->buckets[at];
        group.length++;
        group.count += (double)bucket->count;
        if (at + 1 < histogram->length &&
            histogram->buckets[at + 1]->index - bucket->index < GROUPS_APART)
            continue;
        if (group.count >= LEAST_GROUP * histogram->count) {
            phases->lengths[found].share = group.count / histogram->count;
            phases->lengths[found++].median_s = quantile_s(&group, 0.5);
        }
        group = (Histogram){histogram->buckets + at + 1};
    }
}

Phases analysis_phases(const Summary *summary, const GPtrArray *tallies)
{
    g_autoptr(GArray) histograms = g_array_new(FALSE, FALSE, sizeof(Histogram));
    double most = 0;
    for (guint at = 0; at < tallies->len; at++) {
        if (((const Tally *)tallies->pdata[at])->kind != KIND(PHASE))
            continue;
        Histogram histogram = histogram_at(summary, tallies, at);
        histogram.merit = merit(summary, &histogram);
        most = MAX(most, histogram.merit);
        g_array_append_val(histograms, histogram);
        at += histogram.length - 1;
    }
    /* A rank that serves others passes its site for each of them, so the slower pace is the job's.
     */
    Histogram best = {0};
    for (guint at = 0; at < histograms->len; at++) {
        Histogram next = g_array_index(histograms, Histogram, at);
        double pace = best.length ? quantile_s(&next, 0.5) / quantile_s(&best, 0.5) : SLOWER;
        if (next.merit > AS_GOOD * most &&
            (pace >= SLOWER || (pace * SLOWER > 1 && next.merit > best.merit)))
            best = next;
    }
    if (!best.length)
        return (Phases){NULL, NAN, NAN};
    const Tally *first = best.buckets[0];
    /* n passes of the marker have n - 1 gaps between them. */
    Phases phases = {summary_place(summary, first->place),
                     round(best.count * best.span_s / best.seconds) + (first->place != 0),
                     quantile_s(&best, 0.5), best.seconds >= MEASURED_FROM * best.span_s};
    if (phases.marker)
        find_lengths(&phases, &best);
    for (uint32_t tenth = 0; tenth < G_N_ELEMENTS(phases.by_mpi_share); tenth++)
        phases.by_mpi_share[tenth] =
            (double)summary_get(summary, KIND(PHASE_MPI), first->rank, first->place, tenth).count;
    return phases;
}
