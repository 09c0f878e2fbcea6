/* Following the advice gains what apa predicted, within a fifth of the prediction. */
#include "tests/support/planted.h"

#include <stdio.h>

#define LAMMPS                                                                                     \
    "mpiexec.openmpi -n 2 lmp -log none -in $SOURCE/tests/inputs/uneven.lmp -var steps 300"
#define LOOP_TIME "Loop time of "
#define MOST_PAIRS 11

/* Programs that are paced by the clock need one pair of runs; others need many. */
static const struct {
    const char *scenario, *problem;
    int pairs;
} mended[] = {
    {"barrier", "wait_at_barrier", 1},
    {"alltoall", "wait_at_nxn", 1},
    {"persistent", "late_sender", 1},
    {"wildcard_receiver", "late_receiver", 1},
    {"broadcast", "late_broadcast", 1},
    {"reduce", "early_reduce", 1},
    {"scan", "early_scan", 1},
    {"fence", "rma_wait", 1},
    {"polling", "polling", 1},
    {"small", "small_messages", MOST_PAIRS},
    {"large", "large_transfers", MOST_PAIRS},
};

static double elapsed_s(const char *command)
{
    g_auto(Outcome) run = shell("%s", command);
    json_auto_t *truth = json_in(run.out);
    const char *loop = strstr(run.out, LOOP_TIME);
    ck_assert_int_eq(run.code, 0);
    return loop ? g_ascii_strtod(loop + strlen(LOOP_TIME), NULL) : number_at(truth, "elapsed_s");
}

static int compare_gains(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* The gain is the median of pairs of runs without apa, in alternating order. */
static void compare(const char *name, const char *before, const char *after, int pairs)
{
    g_auto(Outcome) outcome = {0};
    json_auto_t *report = diagnose_job("", before, &outcome);
    double predicted = number_at(report, "findings.0.gain"), gains[MOST_PAIRS];
    for (int pair = 0; pair < pairs; pair++) {
        double first_s = elapsed_s(pair % 2 ? after : before);
        double second_s = elapsed_s(pair % 2 ? before : after);
        gains[pair] = 1 - (pair % 2 ? first_s / second_s : second_s / first_s);
    }
    qsort(gains, pairs, sizeof *gains, compare_gains);
    printf("| %s | %.1f%% | %.1f%% | %d |\n", name, 100 * predicted, 100 * gains[pairs / 2], pairs);
    (void)fflush(stdout);
    if (!strchr(name, ' '))
        ck_assert_str_eq(text_at(report, "findings.0.problem"), name);
    ASSERT_NEAR(gains[pairs / 2], predicted, predicted / 5);
}

START_TEST(advice_gains_what_was_predicted)
{
    g_autofree char *before =
        g_strdup_printf("mpiexec.%s -n 2 $PROGRAMS/catalogue.%s %s %d 15", mpis[_i % 2],
                        mpis[_i % 2], mended[_i].scenario, mended[_i].pairs > 1 ? 1 : 2);
    g_autofree char *after = g_strconcat(before, " mended", NULL);
    compare(mended[_i].problem, before, after, mended[_i].pairs);
}
END_TEST

START_TEST(lammps_gains_that_from_its_balance_command)
{
    compare("LAMMPS with `balance`", LAMMPS, LAMMPS " -var balanced 1", MOST_PAIRS);
}
END_TEST

TEST_CASE(accept, gains)
{
    ADD_FOR_EACH(cases, advice_gains_what_was_predicted, mended);
    tcase_add_test(cases, lammps_gains_that_from_its_balance_command);
}
