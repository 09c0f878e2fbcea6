/* How much longer each workload runs under each tool, from pairs of runs in alternating order. */
#include "tests/bench/bench.h"

#include <math.h>
#include <stdio.h>

#define APA_SECONDS 5
#define PEER_SECONDS 1

typedef struct {
    const char *name;
    const char *before_launcher, *before_program;
    const char *proof;    /* a command that succeeds if the tool really measured */
    const char *given_by; /* the variable that names a ready-built peer's library */
} Tool;

static const Tool bare = {"bare", "", "", "true"};
static const Tool tools[] = {
    {"bare, again", "", "", "true"},
    {"apa", UNDER_APA, "", "grep -q Efficiency said"},
    {"perf record, 97 Hz", UNDER_PERF, "", "test -s perf.data"},
    {"EZTrace", "", "eztrace -t openmpi", "test -d *_trace"},
    {"bpftrace, every call",
     "traced() { echo \"$*\" >job.sh; bpftrace $SOURCE/tests/bench/every_call.bt -c '/bin/sh "
     "job.sh'; }; traced",
     "", "grep -q @ns said"},
    {"mpiP, no call sites", "", "env MPIP='-k 0' LD_PRELOAD=$PEER_MPIP", "test -s *.mpiP",
     "PEER_MPIP"},
    {"TALP", "", "env DLB_ARGS=--talp LD_PRELOAD=$PEER_TALP", "grep -q 'POP Metrics' said",
     "PEER_TALP"},
    {"Caliper", "",
     "env CALI_CONFIG=mpi-report LD_PRELOAD=$PROGRAMS/start_caliper.so:$PEER_CALIPER",
     "grep -q 'Time (avg)' said", "PEER_CALIPER"},
};

typedef struct {
    double pace; /* seconds for a fixed amount of work */
    double median, stolen;
} Timing;

static Timing time_run(const Workload *workload, const Tool *tool, int seconds)
{
    g_auto(Outcome) run =
        shell("BENCH_SECONDS=%d; rm -rf ./*; %s " LAUNCHER " %s %s >said 2>&1; cat said; %s",
              seconds, tool->before_launcher, tool->before_program, workload->command, tool->proof);
    const char *result = strstr(run.out, workload->times_rounds ? "{\"rounds\"" : "Loop time of ");
    if (!result || run.code) {
        g_printerr("%s failed on %s: %.300s\n", tool->name, workload->name, run.out);
        return (Timing){NAN, NAN, NAN};
    }
    if (!workload->times_rounds)
        return (Timing){g_ascii_strtod(result + strlen("Loop time of "), NULL), NAN, NAN};
    json_auto_t *rounds = json_in(result);
    return (Timing){number_at(rounds, "seconds") / number_at(rounds, "rounds"),
                    number_at(rounds, "median_ns"), number_at(rounds, "stolen")};
}

enum {
    PACE,
    MEDIAN,
    STOLEN,
    ACCOUNTED,
    METHODS
};

static void print_row(const Workload *workload, const Tool *tool)
{
    bool is_apa = g_str_equal(tool->name, "apa"), is_close = is_apa || tool == tools;
    int pairs = is_close ? pairs_wanted() : (pairs_wanted() + 2) / 3;
    GArray *values[METHODS];
    for (int method = 0; method < METHODS; method++)
        values[method] = g_array_new(FALSE, FALSE, sizeof(double));
    for (int pair = 0; pair < pairs; pair++) {
        int seconds = is_apa ? APA_SECONDS : PEER_SECONDS;
        Timing without = pair % 2 ? time_run(workload, &bare, seconds) : (Timing){0};
        Timing with = time_run(workload, tool, seconds);
        json_auto_t *report = is_apa ? report_of("job.apa") : NULL;
        if (pair % 2 == 0)
            without = time_run(workload, &bare, seconds);
        double found[METHODS] = {with.pace / without.pace - 1, with.median / without.median - 1,
                                 with.stolen - without.stolen, number_at(report, "overhead.share")};
        for (int method = 0; method < METHODS; method++)
            if (!isnan(found[method]))
                g_array_append_val(values[method], found[method]);
    }
    printf("| %-20s | %5u |", tool->name, values[PACE]->len);
    for (int method = 0; method < METHODS; method++) {
        g_autofree char *cell = percent_with_interval(values[method]);
        printf(" %-24s |", cell);
        g_array_unref(values[method]);
    }
    putchar('\n');
}

void print_slowdowns(void)
{
    for (const Workload *workload = workloads; workload < workloads + WORKLOADS; workload++) {
        printf("%s: percent longer than a bare run, as median (95%% interval)\n\n", workload->name);
        printf("| %-20s | Pairs | %-24s | %-24s | %-24s | %-24s |\n|---|---|---|---|---|---|\n",
               "Tool", "Whole run", "Median round", "Stolen time", "Accounted");
        for (const Tool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++) {
            if (!tool->given_by || g_getenv(tool->given_by))
                print_row(workload, tool);
            else
                printf("| %-20s | skipped: %s does not name its library |\n", tool->name,
                       tool->given_by);
        }
        putchar('\n');
    }
}
