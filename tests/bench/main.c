/* make bench: apa beside a bare run and its peers. docs/figures.md explains the methods. */
#include "tests/bench/bench.h"

#include <math.h>
#include <stdio.h>

#define LAMMPS "lmp -log none -in $SOURCE/tests/inputs/uneven.lmp"

const Workload workloads[WORKLOADS] = {
    {"8-byte ping-pong", "$PROGRAMS/rapid.openmpi pingpong $BENCH_SECONDS", true},
    {"allreduce loop", "$PROGRAMS/rapid.openmpi allreduce $BENCH_SECONDS", true},
    {"LAMMPS, 1,536 atoms", LAMMPS " -var cells 8 -var steps $((2000 * BENCH_SECONDS))"},
    {"LAMMPS, 24,000 atoms", LAMMPS " -var steps $((125 * BENCH_SECONDS))"},
};

int pairs_wanted(void)
{
    const char *text = g_getenv("BENCH_PAIRS");
    return text ? MAX(1, (int)strtol(text, NULL, 10)) : 15;
}

static int compare_values(gconstpointer a, gconstpointer b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double median_of(GArray *values)
{
    g_array_sort(values, compare_values);
    const double *value = (const double *)(void *)values->data;
    return values->len ? (value[(values->len - 1) / 2] + value[values->len / 2]) / 2 : NAN;
}

char *percent_with_interval(GArray *values)
{
    double median = median_of(values), count = values->len;
    if (isnan(median))
        return g_strdup("-");
    guint low = (guint)MAX(0, floor(count / 2 - 0.98 * sqrt(count)));
    int digits = fabs(median) < 0.1 ? 2 : 0;
    return g_strdup_printf("%+.*f (%+.*f to %+.*f)", digits, 100 * median, digits,
                           100 * g_array_index(values, double, low), digits,
                           100 * g_array_index(values, double, values->len - 1 - low));
}

int main(void)
{
    if (geteuid()) {
        g_printerr("The benchmarks load BPF programs. Run `sudo make bench`.\n");
        return 1;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    commands_prepare();
    scratch_enter();
    g_auto(Outcome) machine = shell(
        "echo $(nproc --all) x $(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2), $(uname -sr)");
    printf("%s\n", machine.out);
    const char *only = g_getenv("BENCH_ONLY");
    if (!only || g_str_equal(only, "reporting"))
        print_reporting();
    if (!only || g_str_equal(only, "slowdowns"))
        print_slowdowns();
    if (!only || g_str_equal(only, "footprint"))
        print_footprint();
    scratch_leave();
    return 0;
}
