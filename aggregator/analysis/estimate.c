#include "aggregator/analysis/estimate.h"

#include <math.h>

#define LEAST_LONG_CALLS 0.1 /* as a share; fewer may be stalls of the machine, not the program */
#define FEWEST_CALLS_TO_EXTEND 8

/* How unlike the probed time the rest of the run may be, as a share. */
#define LEAST_DRIFT 0.01
#define MOST_DRIFT 0.15
#define DRIFT_PER_VARIATION 0.5

#define AGREEMENT_SIGMAS 3
#define STEADY_LOOP 0.8

bool calls_are_distorted(const Evidence *evidence)
{
    return evidence->long_calls < evidence->timed_calls * LEAST_LONG_CALLS;
}

static double sampling_variance(double seconds, double within_s, double tick_s)
{
    return within_s > 0 ? tick_s * seconds * MAX(0, 1 - seconds / within_s) : 0;
}

/*
 * Samples are unbiased, but a hundred a second are few. A loop that goes on as the probes saw it
 * gives a much sharper figure, so that is blended in, unless the samples contradict it.
 */
Estimate estimate_time(const Evidence *evidence)
{
    const Evidence *e = evidence;
    double probed_s = CLAMP(e->probed_s, e->timed_s, MAX(e->elapsed_s, e->timed_s));
    double unseen_s = MAX(0, e->elapsed_s - probed_s);
    double sampled_s = MAX(0, e->sampled_s - e->sampled_in_timed_s);
    Estimate by_samples = {
        e->timed_s + sampled_s,
        MAX(sampling_variance(sampled_s, unseen_s, e->tick_s), sampled_s * e->tick_s / 4)};
    if (e->timed_calls < FEWEST_CALLS_TO_EXTEND || calls_are_distorted(e) || !(probed_s > 0))
        return by_samples;

    /* Whole turns are free of a window's ragged edges, but miss a pause before or after a loop. */
    double share = e->cycles_s >= STEADY_LOOP * probed_s ? e->in_cycles_s / e->cycles_s
                                                         : e->timed_s / probed_s;
    double scale = unseen_s / probed_s, extended_s = unseen_s * MIN(share, 1);
    double spread = MAX(0, e->timed_squares - e->timed_s * e->timed_s / e->timed_calls);
    double edge_s = e->timed_s / e->timed_calls / 4;
    /* Calls that vary among themselves belong to a program that also varies over time. */
    double variation = sqrt(spread * e->timed_calls) / e->timed_s;
    double drift = CLAMP(DRIFT_PER_VARIATION * variation, LEAST_DRIFT, MOST_DRIFT);
    double extended_variance =
        (spread + edge_s * edge_s) * scale * (1 + scale) + pow(drift * extended_s, 2);
    double sample_variance =
        sampling_variance(extended_s, unseen_s, e->tick_s) + e->tick_s * e->tick_s / 4;
    double both = extended_variance + sample_variance;
    if (!(both > 0) || fabs(extended_s - sampled_s) > AGREEMENT_SIGMAS * sqrt(both))
        return by_samples;
    double trust = sample_variance / both;
    return (Estimate){e->timed_s + trust * extended_s + (1 - trust) * sampled_s,
                      trust * extended_variance};
}
