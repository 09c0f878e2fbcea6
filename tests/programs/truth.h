/* What a known-answer program measures of itself, and how it burns time. */
#ifndef APA_TESTS_TRUTH_H
#define APA_TESTS_TRUTH_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_STEPS 200000

static struct {
    int rank, size, steps;
    double began, mpi_s, lost_s;
    double onset_unix_s, end_unix_s; /* of an episode */
    int site_line, cause_line;
    double step_s[MAX_STEPS];
} truth;

static volatile double sink = 1;

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Macros, so that the time and the line are those of the function that uses them. */
#define WORK(seconds)                                                                              \
    for (double until = now() + (seconds); now() < until;)                                         \
        for (int turn = 0; turn < 200; turn++)                                                     \
    (sink = sink * 0.5 + 1)

#define CAUSE(seconds)                                                                             \
    truth.cause_line = __LINE__;                                                                   \
    WORK(seconds)

#define TIMED(call)                                                                                \
    do {                                                                                           \
        double entered = now();                                                                    \
        call;                                                                                      \
        truth.mpi_s += now() - entered;                                                            \
    } while (0)

/* The call at which the planted problem loses its time. */
#define LOST(call)                                                                                 \
    do {                                                                                           \
        double before = truth.mpi_s;                                                               \
        truth.site_line = __LINE__;                                                                \
        TIMED(call);                                                                               \
        truth.lost_s += truth.mpi_s - before;                                                      \
    } while (0)

static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Rank 0 prints the truth of the whole job as one line of JSON. */
static inline void print_truth(void)
{
    double elapsed = now() - truth.began;
    double sums[] = {elapsed - truth.mpi_s, truth.lost_s};
    double maxima[] = {elapsed - truth.mpi_s, elapsed, (double)truth.site_line,
                       (double)truth.cause_line};
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, maxima, 4, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (truth.rank)
        return;
    qsort(truth.step_s, truth.steps, sizeof(double), compare_doubles);
    double mean = sums[0] / truth.size;
    printf(
        "{\"lost_s\": %.6f, \"parallel\": %.4f, \"load_balance\": %.4f, \"communication\": %.4f, "
        "\"steps\": %d, \"step_s\": %.7f, \"site_line\": %.0f, \"cause_line\": %.0f, "
        "\"elapsed_s\": %.6f, \"onset_unix_s\": %.3f, \"end_unix_s\": %.3f}\n",
        sums[1], mean / maxima[1], mean / maxima[0], maxima[0] / maxima[1], truth.steps,
        truth.step_s[truth.steps / 2], maxima[2], maxima[3], maxima[1], truth.onset_unix_s,
        truth.end_unix_s);
}

#endif
