/* What the benchmarks share: the workloads, the tools, and statistics over repeated runs. */
#ifndef APA_TESTS_BENCH_H
#define APA_TESTS_BENCH_H

#include "tests/support/command.h"

typedef struct {
    const char *name, *command;
    bool times_rounds; /* it is tests/programs/rapid.c; otherwise LAMMPS */
} Workload;

#define WORKLOADS 4
extern const Workload workloads[WORKLOADS];

#define LAUNCHER "mpiexec.openmpi -n 2"
#define UNDER_APA "apa run -o job.apa --"
#define UNDER_PERF "perf record -q -F 97 --call-graph dwarf -o perf.data --"

/* Of an array of doubles, which it sorts; NaN if there is none. */
double median_of(GArray *values);

/* In percent: the median, and the order statistics that hold it with 95% confidence. */
char *percent_with_interval(GArray *values);

/* The pairs of runs for apa; the peers, whose cost is plain to see, get a third as many. */
int pairs_wanted(void);

void print_slowdowns(void);
void print_footprint(void);
void print_reporting(void);

#endif
