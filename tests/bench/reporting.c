/* How long `apa report` takes on the job file of a made-up job that ran for an hour. */
#include "tests/bench/bench.h"

#include "aggregator/aggregator.h"
#include "tests/support/sketch.h"

#include <stdio.h>

#define HOUR_S 3600.0
#define SUMMARIES 720
#define SITES 20
#define LINES 300
#define REPEATS 3

/* Five seconds in which every rank is sampled on some lines, and waits at every site. */
static Summary *stretch(int ranks, int number, GRand *random)
{
    Summary *summary = summary_new();
    double length_s = HOUR_S / SUMMARIES, start_s = number * length_s;
    uint64_t lines[LINES], sites[SITES];
    for (int at = 0; at < LINES; at++) {
        g_autofree char *name = g_strdup_printf("function_%d", at);
        lines[at] = sketch_code(summary, name);
        sites[at % SITES] =
            at < SITES ? sketch_site(summary, "MPI_Recv", "receive", name) : sites[at % SITES];
    }
    for (int rank = 0; rank < ranks; rank++) {
        sketch_add(summary, KIND(RANK), rank, 0, ranks, !number, 0);
        sketch_add(summary, KIND(ELAPSED), rank, 0, 0, 0, length_s);
        uint32_t era = (uint32_t)(4 * g_bit_storage(number) + number % 4) << SUMMARY_STATE_BITS;
        for (int at = 0; at < 50; at++)
            sketch_add(summary, KIND(CODE), rank, lines[g_rand_int_range(random, 0, 6 * (at + 1))],
                       era, 8, 0.08);
        for (int at = 0; at < SITES; at++) {
            sketch_wait(summary, PART_LATE_SEND, rank, sites[at], (rank + 1) % ranks,
                        0.3 / (at + 1));
            if (g_rand_int_range(random, 0, 20) == 0)
                sketch_interval(summary, rank, sites[at], at % 4, start_s, start_s + 1, 0.2);
        }
    }
    return summary;
}

static void write_job(int ranks)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(ranks);
    g_autoptr(Aggregator) aggregator = aggregator_new("hour.apa", NULL);
    aggregator->info = (JobInfo){g_strdup("1"), g_strdup("made up"), 1e9, HOUR_S, NO_EXIT_CODE};
    for (int number = 0; number < SUMMARIES; number++) {
        g_autoptr(Summary) summary = stretch(ranks, number, random);
        g_autoptr(GBytes) bytes = summary_pack(summary);
        aggregator_receive(aggregator, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    }
}

void print_reporting(void)
{
    puts("`apa report` on a simulated job of an hour that is still running\n\n"
         "| Ranks | Job file, MB | Seconds |\n|---|---|---|");
    for (int ranks = 2; ranks <= 128; ranks *= 8) {
        write_job(ranks);
        g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            g_auto(Outcome) report = shell("apa report hour.apa | grep Waiting");
            if (!report.code)
                g_array_append_val(times, report.seconds);
        }
        g_auto(Outcome) size = shell("stat -c %%s hour.apa");
        printf("| %d | %.1f | %.2f |\n", ranks, g_ascii_strtod(size.out, NULL) / 1e6,
               median_of(times));
    }
    putchar('\n');
}
