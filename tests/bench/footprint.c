/* What apa adds before and after a job, the memory that it takes, and the bytes that it moves. */
#include "tests/bench/bench.h"

#include <glib/gstdio.h>
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>

#define REPEATS 3
#define LOOK_EVERY_US 50000

/* The resident memory of apa, its agent and the readers, each counted in full, and the BPF maps. */
static double megabytes_now(GPid apa)
{
    GPid agent = child_named(apa, "apa-agent");
    g_auto(Outcome) sum = shell(
        "cd /proc; cat %d/fdinfo/* $(printf '%%s/status ' %d %d $(pgrep -P %d)) 2>/dev/null | awk '"
        "/^VmRSS/ {s += $2 * 1024} /^memlock/ {m = $2} /^map_id/ && !seen[$2]++ {s += m} END "
        "{print s / 1e6}'",
        agent, apa, agent, agent);
    return agent ? g_ascii_strtod(sum.out, NULL) : 0;
}

static double peak_megabytes(const Workload *workload)
{
    GPid apa = shell_start(UNDER_APA " " LAUNCHER " %s", workload->command);
    double peak = 0;
    for (; !waitpid(apa, NULL, WNOHANG); g_usleep(LOOK_EVERY_US)) {
        double megabytes = megabytes_now(apa);
        peak = MAX(peak, megabytes);
    }
    return peak;
}

/* From the command line to the job's first instruction, and from its last to apa's exit. */
static void time_edges(const Workload *workload, GArray *starts, GArray *ends)
{
    g_auto(Outcome) run =
        shell("a=$EPOCHREALTIME; " UNDER_APA " bash -c 'echo $EPOCHREALTIME >t; " LAUNCHER
              " %s >/dev/null; echo $EPOCHREALTIME >>t'; "
              "echo $a $(cat t) $EPOCHREALTIME | awk '{print $2 - $1, $4 - $3}'",
              workload->command);
    json_auto_t *report = report_of("job.apa");
    char *rest = NULL;
    double waited_s = g_ascii_strtod(run.out, &rest), end_s = g_ascii_strtod(rest, NULL);
    /* Tables are built while the job starts; at worst all of that delays it. */
    double start_s = MAX(waited_s, number_at(report, "overhead.start_cpu_s"));
    g_array_append_val(starts, start_s);
    g_array_append_val(ends, end_s);
}

static void print_row(const Workload *workload)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(double));
    for (int repeat = 0; repeat < REPEATS; repeat++)
        time_edges(workload, starts, ends);
    json_auto_t *report = report_of("job.apa");
    double sent = number_at(report, "overhead.bytes_sent");
    double taken = number_at(report, "overhead.bytes_from_kernel");
    g_auto(Outcome) perf = shell(UNDER_PERF " " LAUNCHER " %s", workload->command);
    GStatBuf status;
    double recorded = perf.code || g_stat("perf.data", &status) ? NAN : (double)status.st_size;
    printf("| %-20s | %.2f | %.2f | %.0f | %.1f (%.2f%%) | %.1f (%.2f%%) | %.0f |\n",
           workload->name, median_of(starts), median_of(ends), peak_megabytes(workload), sent / 1e3,
           100 * sent / recorded, taken / 1e3, 100 * taken / recorded, recorded / 1e3);
}

void print_footprint(void)
{
    g_setenv("BENCH_SECONDS", "5", TRUE);
    puts("Footprint of apa in a run of about five seconds, with shares of what perf records\n\n"
         "| Workload | Start, s | End, s | Memory, MB | Sent, kB | Taken from the kernel, kB | "
         "perf, kB |\n"
         "|---|---|---|---|---|---|---|");
    for (const Workload *workload = workloads; workload < workloads + WORKLOADS; workload++)
        print_row(workload);
}
