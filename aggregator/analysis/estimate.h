/* From one rank's probes and samples at one call site to seconds. Pure arithmetic. */
#ifndef APA_ANALYSIS_ESTIMATE_H
#define APA_ANALYSIS_ESTIMATE_H

#include "kb/base.h"

#define UNDISTORTED_CALL_S 20e-6

typedef struct {
    double elapsed_s; /* of the rank */
    double probed_s;  /* of that, with probes on the site's entry and return */
    double timed_s, timed_calls;
    double long_calls;    /* of at least UNDISTORTED_CALL_S */
    double timed_squares; /* the sum of the squares of the calls' lengths */
    double cycles_s;      /* whole turns of the loop, from one timed return to the next, ... */
    double in_cycles_s;   /* ... and the calls within them */
    double sampled_s;     /* all that samples and context switches found at the site */
    double sampled_in_timed_s;
    double tick_s; /* the weight of a sample */
} Evidence;

typedef struct {
    double seconds, variance;
} Estimate;

/* Whether nearly all timed calls are so short that their probes distort them. */
bool calls_are_distorted(const Evidence *evidence);

/* The timed calls, plus the best guess at those that no probe saw. */
Estimate estimate_time(const Evidence *evidence);

#endif
